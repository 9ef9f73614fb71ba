from typing import Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from affetto.errors import AffettoError
from affetto.schema import Settings

# What phones and browsers record, which libsndfile cannot read: each ending, with FFmpeg's name for it.
CONTAINERS = {
    ".m4a": "mp4",
    ".mp4": "mp4",
    ".aac": "aac",
    ".webm": "webm",
    ".wma": "asf",
    ".caf": "caf",
    ".m4b": "mp4",
    ".m4v": "mp4",
    ".mov": "mp4",
    ".3gp": "mp4",
    ".3gpp": "mp4",
    ".3g2": "mp4",
    ".amr": "amr",
    ".awb": "amr",
    ".weba": "webm",
    ".mka": "matroska",
    ".mkv": "matroska",
    ".wmv": "asf",
    ".asf": "asf",
    ".avi": "avi",
    ".flv": "flv",
    ".ac3": "ac3",
    ".wv": "wv",
}
LIBSNDFILE_SUFFIXES = (
    ".wav", ".wave", ".bwf", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".mp2",
    ".aif", ".aiff", ".aifc", ".au", ".snd", ".sph",
)  # fmt: skip
# Media that is not decoded, but is listed as left out.
UNSUPPORTED_SUFFIXES = (
    ".ape", ".ds2", ".dsf", ".dss", ".dts", ".gsm", ".m2ts", ".m4p", ".mpc", ".mpeg", ".mpg", ".mts",
    ".ogv", ".pcm", ".qcp", ".ra", ".raw", ".rm", ".shn", ".spx", ".tta", ".voc", ".vox",
)  # fmt: skip


class MelSettings(Settings):
    """The defaults are Matcha-TTS's and HiFi-GAN V1's."""

    sample_rate: PositiveInt = 22050
    n_fft: PositiveInt = 1024
    hop: PositiveInt = 256
    bands: PositiveInt = 80
    f_min: NonNegativeInt = 0
    f_max: PositiveInt = 8000

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.f_min < self.f_max <= self.sample_rate / 2 or self.hop > self.n_fft / 2:
            raise AffettoError("Keep f_min < f_max ≤ sample_rate / 2, and hop ≤ n_fft / 2.")
        return self

    def require_same(self, made_for: MelSettings, model: str) -> None:
        for name, theirs in made_for:
            if (ours := getattr(self, name)) != theirs:
                raise AffettoError(
                    f"{model} was made for mel.{name} = {theirs}, but this experiment has {ours}. "
                    "Change the setting, or use weights made for it."
                )
