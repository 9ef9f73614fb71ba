"""Find, on validation sentences, the strengths at which each emotion grows while words and identity hold."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.pipeline.work import Work
from affetto.progress import log, progress
from affetto.registry import EMBEDDERS, SPEAKER_ENCODERS
from affetto.scoring.metric import cosine
from affetto.scoring.recognition import WordErrors
from affetto.scoring.settings import CalibrationSettings, SpeakerSettings
from affetto.voice.calibration import CALIBRATION, EAR, Calibration, Ear, Range, Step
from affetto.voice.voice import Voice

MISHEARD = 2  # words that a recogniser may miss by chance, however few it hears


def run(
    work: Work,
    assembled: Path,
    split: Path,
    recogniser: str,
    speaker: SpeakerSettings,
    settings: CalibrationSettings,
) -> None:
    voice, ear = Voice(assembled), Ear.read(assembled / EAR)
    embed, errors = EMBEDDERS.load(ear.embedder.name)(ear.embedder), WordErrors(recogniser)
    encode, clips = (
        SPEAKER_ENCODERS.load(speaker.name)(speaker.model),
        read_manifest(split, "validation"),
    )
    texts, speakers = (
        list(islice(cycle(dict.fromkeys(own)), settings.clips))
        for own in ([clip.text for clip in clips], [clip.speaker for clip in clips])
    )

    def heard(emotion: str, strength: float) -> tuple[np.ndarray, float, list[np.ndarray]]:
        spoken = voice.say_many(texts, speakers, emotion, strength, seed=range(len(texts)))
        wer = errors.rate(errors.hear(spoken), texts)
        return np.mean([*map(embed, spoken)], 0), wer, [*map(encode, spoken)]

    plain, ranges = heard(NEUTRAL, 0), {}
    for emotion in progress(voice.backend.emotions, "Calibrating emotions"):
        steps: list[Step] = []
        for strength in sorted({0, *settings.strengths}):
            embedding, wer, voices = heard(emotion, strength) if strength else plain
            steps.append(
                Step(
                    strength=strength,
                    emotion=ear.reader.strength(embedding, {emotion: 1}),
                    wer=wer,
                    speaker_similarity=fmean(map(cosine, voices, plain[2], strict=True)),
                )
            )
            if limit := broken(steps, settings, len(" ".join(texts).split())):
                break
        ranges[emotion] = Range(
            steps=steps,
            usable=max(2, len(steps) - bool(limit)),
            limit=limit or "the last strength tried",
        )
        if limit and len(steps) == 2:
            log.warning("Even the first strength of %s ends its range: %s", emotion, limit)
    Calibration(ranges=ranges).write(work.out / CALIBRATION)


def broken(steps: Sequence[Step], settings: CalibrationSettings, words: int) -> str:
    """What the last step fails in, if anything."""
    first, before, last = steps[0], steps[max(len(steps) - 2, 0)], steps[-1]
    rise = last.wer - first.wer
    if rise > settings.word_errors and round(rise * words) > MISHEARD:
        return "words are lost"
    if last.speaker_similarity < settings.likeness:
        return "the speaker changes"
    return "it stops growing" * (len(steps) > 1 and last.emotion <= before.emotion)
