"""The clips that the report plays and draws. They are the first in the list, never the best; or the worst."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from affetto.audio.waveform import Speech, read_audio
from affetto.scoring.clips import FREE, TEST, Spoken, read_spoken
from affetto.scoring.results import lower_is_better, tested
from affetto.scoring.summary import RATES, metrics_in

SPEAKERS_SHOWN, FREE_SENTENCES_SHOWN, WORST_SHOWN = 2, 4, 2


class Samples(NamedTuple):
    columns: list[Spoken]
    rows: dict[tuple[str, float], list[Speech]]  # by system and strength


class Worst(NamedTuple):
    system: str
    clip: Spoken
    score: float
    heard: str  # by the recogniser or the judge
    speech: Speech


def held_out_samples(recordings: Path, speech: Mapping[str, Path]) -> list[Samples]:
    """For each speaker shown, one clip of each emotion, on one sentence if the corpus allows."""
    chosen: dict[str, dict[str, Spoken]] = {}
    for clip in sorted(read_spoken(recordings), key=lambda c: (c.speaker, c.sentence, c.emotion)):
        chosen.setdefault(clip.speaker, {}).setdefault(clip.emotion, clip)
    return [
        _gather(speech, TEST, list(clips.values()))
        for clips in list(chosen.values())[:SPEAKERS_SHOWN]
    ]


def free_samples(speech: Mapping[str, Path]) -> Samples:
    free = {
        clip.id: clip
        for folder in speech.values()
        for clip in read_spoken(folder)
        if clip.part == FREE
    }
    return _gather(speech, FREE, list(free.values())[:FREE_SENTENCES_SHOWN])


def worst_samples(
    speech: Mapping[str, Path], scores: Mapping[str, pd.DataFrame]
) -> dict[str, list[Worst]]:
    """By metric, for each system. A rate has no worst clip, since each scores 0 or 1."""
    found = defaultdict(list)
    for system, folder in speech.items():
        clips, files = tested(scores[system]), read_spoken(folder)
        for metric in [metric for metric in metrics_in(clips) if metric not in RATES]:
            worst = (clips.nlargest if lower_is_better(metric) else clips.nsmallest)(
                WORST_SHOWN, metric
            )
            for row in worst.to_dict("records") if clips[metric].any() else ():
                clip = Spoken(*(row[field] for field in Spoken._fields))
                heard = row.get(
                    {"wer": "heard", "emotion_confidence": "judged"}.get(metric, ""), ""
                )
                found[metric].append(
                    Worst(system, clip, row[metric], heard, read_audio(files[clip]))
                )
    return dict(found)


def _gather(speech: Mapping[str, Path], part: str, columns: list[Spoken]) -> Samples:
    rows = {}
    for system, folder in speech.items():
        files = read_spoken(folder)
        for strength in sorted({clip.strength for clip in files if clip.part == part}):
            clips = [clip._replace(strength=strength) for clip in columns]
            rows[system, strength] = [read_audio(files[clip]) for clip in clips]
    return Samples(columns, rows)
