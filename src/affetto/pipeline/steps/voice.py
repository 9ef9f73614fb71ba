"""Gather all that a system needs to speak into one folder."""

import shutil
from pathlib import Path

from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.full.settings import StyleSampling
from affetto.files import read_json
from affetto.pipeline.work import Work
from affetto.schema import Precision
from affetto.voice.calibration import EAR
from affetto.voice.settings import Sampling, Source, VoiceCard


def run(
    work: Work,
    adapted: Path,
    trained: Path | None,
    vocoder: Path | None,
    additions: Additions,
    sampling: Sampling | None,
    precision: Precision,
    diffusion: StyleSampling | None,
    sources: dict[str, Source],
    ear: Path | None,
) -> None:
    folders = filter(None, [adapted, vocoder, trained])  # a backbone that was trained comes last
    parts = {part.name: part for folder in folders for part in folder.glob("*.safetensors")}
    if trained and additions.emotional:
        parts["emotions.json"] = trained / "emotions.json"
    if ear:
        parts[EAR] = ear / EAR
    for name, part in parts.items():
        shutil.copyfile(part, work.out / name)
    card = VoiceCard(
        speakers=read_json(adapted / "speakers.json"),
        sampling=sampling,
        precision=precision,
        diffusion=diffusion,
        sources=list(sources.values()),
        **dict(additions),
    )
    card.write(work.out / "voice.json")
