"""Mel-cepstra of the periodogram (Tokuda et al., 1994), or of CheapTrick's envelope (Morise, 2015)."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from affetto.audio.waveform import Speech
from affetto.errors import AffettoError

FRAME, HOP = 1024, 256
BINS = np.arange(FRAME // 2 + 1)
ORDER_AND_WARP = {
    16000: (23, 0.42),
    22050: (34, 0.45),
    24000: (34, 0.46),
    44100: (39, 0.53),
    48000: (39, 0.55),
}
FLOOR, SETTLED, MOST_ROUNDS = 1e-6, 1e-3, 30
UNVOICED_HZ, RECOVERY = 500, -0.15


class Basis(NamedTuple):
    cosines: np.ndarray  # (2 × order + 1, bins), of the warped frequency
    means: np.ndarray  # (bins, 2 × order + 1): gives a spectrum's mean product with each cosine
    cepstrum: np.ndarray  # (bins, order + 1): gives a log power spectrum's mel-cepstrum


@cache
def _basis(rate: int) -> Basis:
    if rate not in ORDER_AND_WARP:
        rates = ", ".join(map(str, ORDER_AND_WARP))
        raise AffettoError(f"mcd and log_f0_rmse are defined at {rates} Hz, and not at {rate}.")
    order, alpha = ORDER_AND_WARP[rate]
    linear = 2 * np.pi * BINS / FRAME
    warped = linear + 2 * np.arctan2(alpha * np.sin(linear), 1 - alpha * np.cos(linear))
    slope = (1 - alpha**2) / (1 - 2 * alpha * np.cos(linear) + alpha**2)
    cosines = np.cos(np.arange(2 * order + 1)[:, None] * warped)
    means = (cosines * np.where(BINS % BINS[-1], 2, 1) / FRAME).T
    return Basis(cosines, means, means[:, : order + 1] * slope[:, None] * [0.5, *[1] * order])


def at_least_a_frame(audio: np.ndarray) -> np.ndarray:
    return np.pad(audio, (0, max(0, FRAME - len(audio))))


def mel_cepstra(speech: Speech) -> np.ndarray:
    """(frames, order + 1), by Newton's method on all frames at once."""
    basis, window = _basis(speech.sample_rate), np.hamming(FRAME)
    audio = at_least_a_frame(speech.audio)
    frames = sliding_window_view(audio, FRAME)[::HOP] * window / np.linalg.norm(window)
    power = np.abs(np.fft.rfft(frames)) ** 2 + FLOOR
    cepstra = np.log(power) @ basis.cepstrum
    terms, moving, before = np.arange(cepstra.shape[1]), np.arange(len(power)), np.zeros(len(power))
    for number in range(MOST_ROUNDS):
        moments = (
            power[moving] * np.exp(-2 * cepstra[moving] @ basis.cosines[terms])
        ) @ basis.means
        if number:  # SPTK stops once a frame's residual energy has settled
            unsettled = np.abs(1 - before[moving] / moments[:, 0]) >= SETTLED
            moving, moments = moving[unsettled], moments[unsettled]
            before[moving] = moments[:, 0]
        curvature = moments[:, abs(terms - terms[:, None])] + moments[:, terms + terms[:, None]]
        misfit = (moments - basis.means.sum(0))[:, terms, None]
        cepstra[moving] += np.linalg.solve(curvature, misfit)[..., 0]
    return cepstra


def envelope_cepstra(audio: np.ndarray, rate: int, hertz: np.ndarray) -> np.ndarray:
    """One for each value of F0, a hop apart."""
    pitch = np.where(hertz > 3 * rate / (FRAME - 3), hertz, UNVOICED_HZ)[:, None] / rate
    offsets = np.arange(FRAME) - FRAME // 2
    window = (1 + np.cos(np.pi * offsets * pitch / 1.5)) * (
        abs(offsets) <= np.floor(1.5 / pitch + 0.5)
    )
    window /= np.linalg.norm(window, axis=1, keepdims=True)
    frames = window * audio.take(HOP * np.arange(len(hertz))[:, None] + offsets, mode="clip")
    frames -= window * frames.sum(1, keepdims=True) / window.sum(1, keepdims=True)
    power, spacing = np.abs(np.fft.rfft(frames)) ** 2, pitch * FRAME  # of harmonics, in bins
    power += _read(power, (spacing - BINS).clip(0)) * (spacing >= BINS)  # folded about F0 / 2

    # The mean over two thirds of that spacing, as a difference of running sums.
    margin = int(spacing.max()) + 1
    sums = np.pad(power, ((0, 0), (margin, margin)), "reflect").cumsum(1)
    low, high = (_read(sums, BINS + margin - 0.5 + side * spacing / 3) for side in (-1, 1))
    smooth = (high - low) / (2 * spacing / 3) + np.finfo(float).eps

    cycles = pitch * abs(np.fft.fftfreq(FRAME, 1 / FRAME))
    lifter = np.sinc(cycles) * (1 - 2 * RECOVERY * (1 - np.cos(2 * np.pi * cycles)))
    return np.fft.rfft(np.fft.irfft(np.log(smooth)) * lifter).real @ _basis(rate).cepstrum


def _read(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Each row at fractional positions."""
    whole = positions.astype(int)
    below, above = (np.take_along_axis(rows, whole + side, 1) for side in (0, 1))
    return below + (above - below) * (positions - whole)
