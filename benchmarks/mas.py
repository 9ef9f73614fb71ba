"""MAS for a batch of 32, against upstream's Cython kernel alone, without its Python wrapper."""

import numpy as np

from affetto.align.mas import search
from benchmarks.lengths import arctic_lengths
from benchmarks.peers import import_matcha
from benchmarks.timing import compare

ROUNDS = 30


def measure():
    import_matcha()
    from matcha.utils.monotonic_align.core import maximum_path_c

    random = np.random.default_rng(0)
    frames, tokens = arctic_lengths(32, random)
    scores = random.standard_normal((32, frames.max(), tokens.max()), np.float32)
    # The kernel overwrites its input, so each call gets arrays of its own, made off the clock.
    theirs = [np.ascontiguousarray(scores.transpose(0, 2, 1)) for _ in range(ROUNDS + 1)]
    paths = [np.full(values.shape, 0, np.int32) for values in theirs]
    lengths = tokens.astype(np.int32), frames.astype(np.int32)
    ours = [scores.copy() for _ in theirs]
    return compare(
        lambda: search(ours.pop(), frames, tokens),
        lambda: maximum_path_c(paths.pop(), theirs.pop(), *lengths),
        ROUNDS,
    )
