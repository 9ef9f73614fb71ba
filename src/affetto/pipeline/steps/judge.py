"""Train the judge and its cross-check, on real clips that are in no test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.corpus.recordings import Recordings
from affetto.errors import AffettoError
from affetto.files import write_json
from affetto.hardware import best_device
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.registry import JUDGES
from affetto.scoring.judges.augment import augmented
from affetto.scoring.judges.classifier import fit_classifier
from affetto.scoring.judges.judge import Course, Labelled, leave_absent
from affetto.scoring.judges.prosody import per_letter, pitch_cues
from affetto.scoring.settings import JudgeSettings
from affetto.training.loop import train
from affetto.vocoders.vocoder import load_vocoder


def run(
    work: Work,
    features: Path,
    split: Path,
    vocoder: Path | None,
    settings: JudgeSettings,
    precision: str,
    optional: bool,
) -> None:
    """An `optional` judge that has too few clips is left out, with the reason."""
    known = [c for c in read_manifest(split) if settings.neutral or c.emotion != NEUTRAL]
    clips = [clip for clip in known if clip.split == settings.split]
    heard = {clip.emotion for clip in clips}
    if {clip.emotion for clip in known if clip.split == "train"} - heard or len(heard) < 2:
        if optional:
            leave_absent(work.out)
            return
        raise AffettoError(
            f"The judge needs clips of every emotion, and two emotions at least; its split has: "
            f"{', '.join(sorted(heard))}. Raise split.judge, or take emotion out of scoring.metrics."
        )
    recordings, random = Recordings(features), np.random.default_rng(settings.seed)
    vocode = load_vocoder(vocoder / "vocoder.safetensors").to(best_device()) if vocoder else None
    prosody, emotions = [], []

    def lessons() -> Iterator[Labelled]:
        for clip in progress(clips, "Hearing the judge's clips"):
            real = recordings[clip.id]
            for speech in augmented(real, vocode, settings.copies, random) if vocode else [real]:
                prosody.append(per_letter(pitch_cues(speech), clip.text))
                emotions.append(clip.emotion)
                yield speech, clip.emotion

    def tune(task: Any) -> None:
        write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))

    validation = (
        (recordings[c.id], c.emotion)
        for c in known
        if c.split == "validation" and c.emotion in heard
    )
    course = Course(lessons(), validation, work.scratch, tune, precision)
    JUDGES.load(settings.name).fit(course, work.out, settings)
    fit_classifier(prosody, emotions, settings.c).write(work.out / "prosody.json")
    settings.write(work.out / "settings.json")
