"""A system's test clips as points: by valence, arousal and dominance, and by t-SNE."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from affetto.audio.waveform import read_audio
from affetto.errors import AffettoError
from affetto.files import write_rows
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.registry import EMBEDDERS, JUDGES, SPEAKER_ENCODERS
from affetto.scoring.clips import TEST, read_spoken
from affetto.scoring.judges.judge import why_absent
from affetto.scoring.settings import JudgeSettings, MapSettings

PERPLEXITY = 30


def run(work: Work, speech: Path, judge: Path | None, settings: MapSettings) -> None:
    listener, speakers = (
        _listener(judge, settings),
        SPEAKER_ENCODERS.load(settings.speaker.name)(settings.speaker.model),
    )
    files = {clip: file for clip, file in read_spoken(speech).items() if clip.part == TEST}
    rows, vectors = {}, {}
    for clip, file in progress(list(files.items()), "Projecting"):
        if (sound := read_audio(file)).silent:  # which has no place, and is listed as a failure
            continue
        embedding, odds = listener.heard(sound)
        rows[clip] = clip._asdict() | {"vad": vad(odds, settings.vad)}
        if clip.strength == 1:
            vectors[clip] = speakers(sound), embedding
    for name, own in zip(
        ("by_speaker", "by_emotion"), zip(*vectors.values(), strict=True), strict=False
    ):
        for clip, point in zip(vectors, _flattened(np.array(own)), strict=True):
            rows[clip][name] = point
    write_rows(work.out / "points.jsonl", rows.values())


def vad(odds: Mapping[str, float], table: Mapping[str, tuple[float, ...]]) -> list[float]:
    """The mean of the table's rows, weighted by the odds. Labels such as "other" have none."""
    if not (known := [name for name in odds if name in table]):
        raise AffettoError(f"maps.vad has none of {', '.join(odds)}. Add a row for each.")
    weights = [odds[name] + 1e-12 for name in known]
    return np.average([table[name] for name in known], 0, weights).tolist()


def _listener(judge: Path | None, settings: MapSettings) -> Any:
    if settings.emotion:
        return EMBEDDERS.load(settings.emotion.name)(settings.emotion)
    if not judge or why_absent(judge):
        raise AffettoError("The maps need a judge. Name an emotion2vec+ model in maps.emotion.")
    own = JudgeSettings.read(judge / "settings.json")
    return JUDGES.load(own.name)(judge, own)


def _flattened(vectors: np.ndarray) -> list[list[float]]:
    if len(vectors) < 3:
        return [[float(row), 0] for row in range(len(vectors))]
    tsne = TSNE(
        perplexity=min(PERPLEXITY, (len(vectors) - 1) / 3),
        metric="cosine",
        init="random",
        random_state=0,
    )
    return tsne.fit_transform(vectors).tolist()
