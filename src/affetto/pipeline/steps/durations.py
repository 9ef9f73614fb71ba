"""Each token's duration, from MFA's TextGrids or the user's own."""

from pathlib import Path

from affetto.align.textgrids import TextGrids
from affetto.audio.settings import MelSettings
from affetto.corpus.manifest import read_manifest
from affetto.pipeline.timings import write_durations
from affetto.pipeline.work import Work


def run(
    work: Work, split: Path, features: Path, textgrids: Path, mel: MelSettings, max_left_out: float
) -> None:
    clips = read_manifest(split, "train", "validation")
    write_durations(work.out, clips, TextGrids(textgrids).timing, features, mel, max_left_out)
