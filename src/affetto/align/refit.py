"""Aligning voices and emotions that the backbone has never heard.

Its prior mel for each token is only roughly theirs, so alignment alternates with fitting a linear
map from that prior to their frames.
"""

from collections.abc import Sequence

import numpy as np

from affetto.align.mas import search

PULL_TO_PRIOR = 30.0  # ridge weight, in frames; keeps the map sane on a handful of clips


def align_clip(prior: np.ndarray, mel: np.ndarray) -> np.ndarray:
    """Durations under unit Gaussians: `prior` is (tokens, bands) and `mel` (frames, bands)."""
    scores = mel @ prior.T - 0.5 * np.square(prior).sum(axis=1)
    return search(scores[None], np.array([len(mel)]), np.array([len(prior)]))[0]


def misfit(prior: np.ndarray, mel: np.ndarray) -> float:
    """The mean squared error of the aligned prior, whatever the recording channel."""
    centred = mel - mel.mean(0) + prior.mean(0)
    return float(
        np.var(centred - np.repeat(prior, align_clip(prior, centred), axis=0), axis=0).mean()
    )


def fit_prior(priors: Sequence[np.ndarray], mels: Sequence[np.ndarray], rounds: int) -> np.ndarray:
    """The map, for `refitted`, that suits clips which share a speaker and an emotion."""
    bands = priors[0].shape[1]
    identity = np.eye(bands + 1, bands)
    mapping = identity.astype("float32")
    mapping[-1] = np.mean([m.mean(0) - p.mean(0) for p, m in zip(priors, mels, strict=True)], 0)
    for _ in range(rounds):
        gram, moment = PULL_TO_PRIOR * np.eye(bands + 1), PULL_TO_PRIOR * identity
        for prior, mel in zip(priors, mels, strict=True):
            frames = np.repeat(_with_ones(prior), align_clip(refitted(prior, mapping), mel), axis=0)
            gram += frames.T @ frames
            moment += frames.T @ mel
        mapping = np.linalg.solve(gram, moment).astype("float32")
    return mapping


def refitted(prior: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    return _with_ones(prior) @ mapping


def _with_ones(prior: np.ndarray) -> np.ndarray:
    return np.pad(prior, ((0, 0), (0, 1)), constant_values=1)
