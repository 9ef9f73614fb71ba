"""Convert the vocoder, once, to a file that loads safely."""

from pathlib import Path

from affetto.audio.settings import MelSettings
from affetto.pipeline.work import Work
from affetto.registry import VOCODERS
from affetto.vocoders.settings import VocoderSettings


def run(work: Work, settings: VocoderSettings, mel: MelSettings, weights: Path | None) -> None:
    vocoder = VOCODERS.load(settings.name)(settings, mel)
    vocoder.prepare(weights)
    vocoder.save(work.out / "vocoder.safetensors")
