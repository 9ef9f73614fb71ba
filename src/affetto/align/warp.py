"""Durations for a recording, by warping it onto a rendition whose durations are known."""

import librosa
import numpy as np
from scipy.fft import dct

CEPSTRA = 13
OFF_DIAGONAL = 0.15  # the cost of holding one side still, in cosine distance


def warped(
    durations: np.ndarray, rendition: np.ndarray, recording: np.ndarray, frames: int
) -> np.ndarray:
    """Durations that sum to `frames`. The two log-mels are (time, bands), at any one rate."""
    path = librosa.sequence.dtw(
        _features(rendition),
        _features(recording),
        metric="cosine",
        weights_add=np.array([0, OFF_DIAGONAL, OFF_DIAGONAL]),
    )[1][::-1]
    matches = np.bincount(path[:, 0], path[:, 1]) / np.bincount(path[:, 0])
    ends = durations.cumsum() / durations.sum() * len(rendition)
    return whole(
        np.interp(ends, np.arange(len(matches)), matches) * frames / len(recording), frames
    )


def whole(ends: np.ndarray, frames: int) -> np.ndarray:
    """Durations of a frame or more that sum to `frames`, from where tokens would end."""
    fewest = np.arange(1, len(ends) + 1)
    spare = np.maximum.accumulate(np.round(ends) - fewest).clip(0, frames - len(ends))
    spare[-1] = frames - len(ends)
    return np.diff(spare + fewest, prepend=0).astype(int)


def _features(log_mel: np.ndarray) -> np.ndarray:
    """Cepstra and their slopes, with the voice's and the microphone's own colour taken out."""
    cepstra = dct(log_mel, axis=1, norm="ortho")[:, :CEPSTRA]
    both = np.hstack([cepstra, np.gradient(cepstra, axis=0)])
    standard = (both - both.mean(0)) / (both.std(0) + 1e-6)
    standard[:, 0] *= 2  # loudness tells speech from silence
    return np.vstack([standard.T, np.ones(len(both))])  # no frame is of length 0
