"""FastDTW (Salvador and Chan, 2007) at radius 1. It is not exact, but published figures rest on it."""

import numba
import numpy as np


def warp(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The paired frames of two (frames, channels) sequences, as (2, pairs)."""
    first, last = np.zeros(len(a), int), np.full(len(a), len(b) - 1)
    if min(len(a), len(b)) > 2:  # search only around the path at half the resolution
        rows, columns = warp(*((x[:-1:2] + x[1::2]) / 2 for x in (a, b)))
        coarse = np.minimum(np.arange(len(a)) // 2, rows[-1])
        first = np.maximum(first, 2 * columns[rows.searchsorted(coarse - 1)] - 2)
        last = np.minimum(last, 2 * columns[rows.searchsorted(coarse + 1, "right") - 1] + 3)
    return _best_path(a, b, first, last)


@numba.njit(cache=True, nogil=True)
def _best_path(a: np.ndarray, b: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Row `i` may pair with the columns from `first[i]` to `last[i]`."""
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0
    moves = np.zeros((len(a), len(b)), np.int8)  # 0 from both before, 1 from the left, 2 from above
    for i in range(len(a)):
        for j in range(first[i], last[i] + 1):
            # As in the compiled `fastdtw` package, no diagonal leaves the end of a row.
            both = np.inf if i and j > last[i - 1] else cost[i, j]
            best = min(both, cost[i + 1, j], cost[i, j + 1])
            moves[i, j] = 0 if best == both else 1 if best == cost[i + 1, j] else 2
            cost[i + 1, j + 1] = best + np.sqrt(np.square(a[i] - b[j]).sum())
    path = [(len(a) - 1, len(b) - 1)]
    while path[-1] != (0, 0):
        i, j = path[-1]
        path.append((i - (moves[i, j] != 1), j - (moves[i, j] != 2)))
    return np.array(path[::-1]).T
