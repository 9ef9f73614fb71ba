"""How far apart two alignments put the starts of words.

python -m benchmarks.alignment SPLIT FIRST SECOND, each a job's folder under results/.
"""

import re
import sys
from pathlib import Path

import numpy as np

from affetto.audio.settings import MelSettings
from affetto.corpus.manifest import read_manifest
from affetto.packs import Pack

FRAME_MS = 1000 * MelSettings().hop / MelSettings().sample_rate


def word_start_gaps(split, first, second):
    """In milliseconds, for every word of the clips that both have."""
    gaps = []
    for clip in read_manifest(split):
        if clip.id in first and clip.id in second:
            before = [2 * word.start() for word in re.finditer(r"\S+", clip.phonemes)]
            gaps += list(np.abs(np.cumsum(first[clip.id] - second[clip.id]))[before])
    return FRAME_MS * np.array(gaps)


if __name__ == "__main__":
    split, *folders = map(Path, sys.argv[1:])
    gaps = word_start_gaps(split, *(Pack(folder / "durations") for folder in folders))
    print(
        f"{len(gaps)} words: median {np.median(gaps):.0f} ms, mean {gaps.mean():.0f} ms, "
        f"{np.mean(gaps <= 25):.0%} within 25 ms, {np.mean(gaps <= 50):.0%} within 50 ms"
    )
