"""Scoring any folder of speech against another, with no workspace."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from affetto.audio.waveform import Speech, read_audio
from affetto.corpus.folders import select_audio_files, stem
from affetto.errors import AffettoError, unknown
from affetto.files import escape_file_name, visible_files
from affetto.progress import progress
from affetto.registry import METRICS
from affetto.scoring.distortion.cepstra import ORDER_AND_WARP
from affetto.scoring.settings import ScoringSettings
from affetto.scoring.summary import Interval, summarise

PAIRED_METRICS = "mcd", "log_f0_rmse"
LONGEST = 600  # seconds


class FolderScores(NamedTuple):
    metrics: dict[str, Interval]
    pairs: int
    unpaired: list[Path]
    failed: list[Path]  # silent or empty, and scored as such


def by_stem(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise AffettoError(f"{folder} is not a folder. Name one that holds audio files.")
    files = defaultdict(list)
    broken_links: list[str] = []
    for file in select_audio_files(visible_files(folder, broken_links=broken_links)):
        files[stem(file)].append(folder / file)
    for link in select_audio_files(broken_links):
        raise AffettoError(f"{folder / link} is a broken link. Restore its target or remove it.")
    for first, second, *_ in (own for own in files.values() if len(own) > 1):
        raise AffettoError(
            f"{first} and {second} have one name, so neither can be paired. Keep one."
        )
    return {name: file for name, (file,) in files.items()}


def read_spoken_file(file: Path) -> Speech:
    """A system that fails may leave a file with nothing in it, not even a header."""
    try:
        return read_audio(file, LONGEST) if file.stat().st_size else Speech.empty()
    except AffettoError as error:
        raise AffettoError(f"Cannot score {file} ({error}). Mend it or remove it.") from error


def score_folders(reference: Path, synthesis: Path, metrics: Sequence[str]) -> FolderScores:
    for name in set(metrics) - set(PAIRED_METRICS):
        raise unknown("metric for a folder", name, PAIRED_METRICS)
    recorded, spoken = by_stem(reference), by_stem(synthesis)
    if not (names := sorted(recorded.keys() & spoken.keys())):
        raise AffettoError(
            f"None of the {len(spoken)} audio files in {synthesis} is named as one of the "
            f"{len(recorded)} in {reference}. Give each pair one name; the endings may differ."
        )
    rows, failed, kinds = [], [], {name: METRICS.load(name) for name in metrics}
    for name in progress(names, "Scoring"):
        ours, theirs = read_spoken_file(spoken[name]), read_spoken_file(recorded[name])
        if theirs.silent:
            raise AffettoError(f"The reference {recorded[name]} is silent. Mend it or remove it.")
        failed += [spoken[name]] * ours.silent
        rate = min(ORDER_AND_WARP, key=lambda known: abs(known - theirs.sample_rate))
        pair = [Speech(speech.at(rate), rate) for speech in (ours, theirs)]
        rows.append(
            {"sentence": escape_file_name(name)}
            | {m: k.distance(*map(k.analyse, pair)) for m, k in kinds.items()}
        )
    unpaired = [(recorded | spoken)[name] for name in sorted(recorded.keys() ^ spoken.keys())]
    return FolderScores(
        summarise(pd.DataFrame(rows), ScoringSettings()), len(names), unpaired, failed
    )
