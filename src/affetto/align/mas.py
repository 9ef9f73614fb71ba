"""Monotonic alignment search (Kim et al., 2020)."""

from collections.abc import Iterable

import numba
import numpy as np

from affetto.errors import AffettoError


def search(scores: np.ndarray, frames: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """Durations (batch, tokens) of the best paths through `scores` (batch, frames, tokens)."""
    if np.any(tokens > frames) or np.any(tokens < 1):
        raise AffettoError("Cannot align a clip that has no tokens, or fewer frames than tokens.")
    return _search(np.ascontiguousarray(scores, np.float32), frames, tokens)


@numba.njit(cache=True, nogil=True)
def _search(scores: np.ndarray, frames: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    durations = np.zeros((scores.shape[0], scores.shape[2]), np.int64)
    best = np.empty((scores.shape[1], scores.shape[2] + 1), np.float32)  # column 0 is a wall
    for clip in range(len(scores)):
        _accumulate(scores[clip], best, frames[clip], tokens[clip])
        token = tokens[clip] - 1
        for frame in range(frames[clip] - 1, 0, -1):
            durations[clip, token] += 1
            if token == frame or best[frame - 1, token] > best[frame - 1, token + 1]:
                token -= 1
        durations[clip, 0] += 1
    return durations


@numba.njit(cache=True, nogil=True)
def _accumulate(scores: np.ndarray, best: np.ndarray, frames: int, tokens: int) -> None:
    """best[frame, token + 1] becomes the score of the best path to there."""
    best[0] = -np.inf
    best[0, 1] = scores[0, 0]
    best[:, 0] = -np.inf
    for frame in range(1, frames):
        # A frame depends only on the one before, so this loop over whole rows vectorises.
        for token in range(tokens):
            stay, advance = best[frame - 1, token + 1], best[frame - 1, token]
            best[frame, token + 1] = (stay if stay > advance else advance) + scores[frame, token]


def collapsed_share(alignments: Iterable[np.ndarray]) -> float:
    """The share of symbols that, with the blank after them, get the fewest frames possible."""
    spans = np.concatenate([durations[1::2] + durations[2::2] for durations in alignments])
    return float(np.mean(spans == 2))
