from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from affetto.errors import AffettoError
from affetto.schema import Settings


class MasSettings(Settings):
    rounds: NonNegativeInt = 3  # of refitting the backbone's prior to each speaker and emotion
    max_collapsed: float = Field(default=0.5, ge=0, le=1)  # of symbols, with the fewest frames


class MfaSettings(Settings):
    model: str | None = "english_us_arpa"  # or an acoustic model's path; null to train one
    recipe: Literal["full", "monophone"] = "full"  # for training one


class AlignSettings(Settings):
    name: Literal["mas", "mfa", "asr", "textgrids"] = "mas"
    mas: MasSettings = MasSettings()
    mfa: MfaSettings = MfaSettings()
    asr: str = "styletts2_aligner"  # or the path of StyleTTS 2's text aligner
    textgrids: str | None = None  # their folder

    @model_validator(mode="after")
    def _folder_where_needed(self) -> Self:
        if (self.name == "textgrids") != (self.textgrids is not None):
            raise AffettoError("Set textgrids to a folder if name is textgrids, and else to null.")
        return self
