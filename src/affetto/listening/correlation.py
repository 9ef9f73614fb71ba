"""Rank correlations of a few points."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

MIN_CORRELATION_POINTS = 3
MAX_EXACT_POINTS = 9
RANDOM_PERMUTATION_COUNT = 20_000


def compute_spearman(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """Return Spearman's rho and its two-sided permutation p-value. Neither input may be constant.

    The p-value is exact for up to `MAX_EXACT_POINTS` points, where scipy's t approximation gives 0
    for any perfect ordering.
    """
    ranks = rankdata([x, y], axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    x_ranks, y_ranks = ranks / np.linalg.norm(ranks, axis=1, keepdims=True)
    rho = float(x_ranks @ y_ranks)
    null_distribution = x_ranks[_create_permutations(len(x_ranks))] @ y_ranks
    return round(rho, 12), float(np.mean(np.abs(null_distribution) >= abs(rho) - 1e-9))


def compute_fisher_mean(correlations: Sequence[float], point_counts: Sequence[int]) -> float:
    """Average rank correlations through Fisher's z.

    A correlation of ±1 has an infinite z and would decide the mean alone. It is moved halfway to
    the next value that its number of points allows without ties: 0.75 for three points.
    """
    if len(set(correlations)) == 1:
        return correlations[0]
    counts = np.asarray(point_counts)
    limits = 1 - 6 / (counts * (counts**2 - 1))
    mean = np.tanh(np.arctanh(np.clip(correlations, -limits, limits)).mean())
    return float(np.clip(mean, min(correlations), max(correlations)))


@lru_cache(4)
def _create_permutations(point_count: int) -> np.ndarray:
    """Return every permutation, or the identity and a fixed random sample: (permutation, point)."""
    if point_count <= MAX_EXACT_POINTS:
        return np.array(list(permutations(range(point_count))))
    indices = np.tile(np.arange(point_count), (RANDOM_PERMUTATION_COUNT, 1))
    indices[1:] = np.random.default_rng(0).permuted(indices[1:], axis=1)
    return indices
