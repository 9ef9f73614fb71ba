"""The description in a voice's `voice.json`."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.full.settings import StyleSampling
from affetto.schema import Precision, Settings

FORMAT = 1


class Sampling(Settings):
    solver: Literal["adams", "euler"] = "adams"
    steps: PositiveInt = 6
    temperature: NonNegativeFloat = 0.667


class Source(Settings):
    role: str
    name: str
    licence: str


class VoiceCard(Additions):
    format: int = FORMAT
    speakers: dict[str, int]  # the corpus's names, to rows of the speaker table or of the styles
    precision: Precision = "float32"
    sampling: Sampling | None = None  # Matcha-TTS's
    diffusion: StyleSampling | None = None  # StyleTTS 2's
    sources: list[Source] = []
