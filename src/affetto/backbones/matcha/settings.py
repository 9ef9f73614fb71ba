from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from affetto.audio.settings import MelSettings
from affetto.errors import AffettoError
from affetto.schema import Settings


class Architecture(Settings):
    """The defaults are the published VCTK model's."""

    speaker_channels: NonNegativeInt = 64
    encoder_channels: PositiveInt = 192
    encoder_hidden: PositiveInt = 768
    encoder_layers: PositiveInt = 6
    encoder_dropout: float = Field(default=0.1, ge=0, lt=1)
    duration_channels: PositiveInt = 256
    decoder_channels: int = Field(default=256, gt=0, multiple_of=8)
    decoder_middle_blocks: PositiveInt = 2
    decoder_head_channels: PositiveInt = 64
    decoder_dropout: float = Field(default=0.05, ge=0, lt=1)
    heads: PositiveInt = 2

    @model_validator(mode="after")
    def _split_into_heads(self) -> Self:
        if (self.encoder_channels + self.speaker_channels) % (
            4 * self.heads
        ) or self.speaker_channels % 2:
            raise AffettoError(
                "Make speaker_channels even, and its sum with encoder_channels a multiple of 4 × heads."
            )
        return self


class MatchaConfig(Settings):
    """All that a weights file needs beside its tensors."""

    architecture: Architecture = Architecture()
    mel: MelSettings = MelSettings()
    speakers: list[str]  # one for each row of the table
    mel_mean: float = 0.0
    mel_std: float = 1.0
