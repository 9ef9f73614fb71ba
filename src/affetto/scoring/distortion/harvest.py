"""F0 by Harvest (Morise, 2017), with WORLD's constants: candidates from a bank of filters, refined."""

from functools import cache

import numpy as np
from scipy import fft, signal

from affetto.scoring.distortion.contour import best_contour

FLOOR_HZ, CEILING_HZ = 40, 800
WORKING_HZ, BANDS_AN_OCTAVE, BANDS_THAT_AGREE = 8000, 40, 10
BORROWED_MS, HARMONICS, LEAST_SCORE = 3, 6, 2.5
NUTTALL = [0.355768, 0.487396, 0.144232, 0.012604]


def harvest(audio: np.ndarray, rate: int) -> np.ndarray:
    """F0 at each millisecond; 0 where there is no voicing."""
    milliseconds = 1000 * len(audio) // rate + 1
    factor = int(rate / WORKING_HZ + 0.5)
    audio, working_rate = _decimated(audio, factor), rate / factor
    audio -= audio.mean()
    centres = np.arange(milliseconds) * working_rate / 1000
    rough = _rough_candidates(audio, working_rate, centres)
    padded = np.pad(rough, ((BORROWED_MS, BORROWED_MS), (0, 0)))
    shared = np.hstack([padded[k : k + milliseconds] for k in range(2 * BORROWED_MS + 1)])
    return best_contour(*_refined(audio, working_rate, centres, shared))


def _decimated(audio: np.ndarray, factor: int) -> np.ndarray:
    margin = 140
    smooth = signal.filtfilt(*signal.cheby1(3, 0.05, 0.8 / factor), np.pad(audio, margin, "edge"))
    return smooth[margin:-margin][(len(audio) - 1) % factor :: factor]


def _rough_candidates(audio: np.ndarray, rate: float, centres: np.ndarray) -> np.ndarray:
    """(milliseconds, candidates): the mean of each run of bands that hear a steady tone."""
    count = int(np.log2(1.1 * CEILING_HZ / (0.9 * FLOOR_HZ)) * BANDS_AN_OCTAVE)
    lowest, *bands = 0.9 * FLOOR_HZ * 2 ** (np.arange(1, count + 1) / BANDS_AN_OCTAVE)
    size = 1 << (len(audio) + 5 + 2 * int(2 * rate / lowest)).bit_length()
    spectrum = fft.rfft(audio, size)
    waves = (_band_passed(spectrum, band / rate)[: len(audio)] for band in bands)
    heard = np.stack(
        [_heard(wave, rate, centres, band) for wave, band in zip(waves, bands, strict=True)], axis=1
    )
    edges = np.diff(np.pad(heard > 0, ((0, 0), (1, 1))).astype(np.int8))
    (time, start), (_, stop) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    time, start, stop = (values[stop - start >= BANDS_THAT_AGREE] for values in (time, start, stop))
    sums, place = (
        np.pad(heard, ((0, 0), (1, 0))).cumsum(1),
        np.arange(len(time)) - time.searchsorted(time),
    )
    candidates = np.zeros((len(centres), place.max(initial=0) + 1))
    candidates[time, place] = (sums[time, stop] - sums[time, start]) / (stop - start)
    return candidates


def _band_passed(spectrum: np.ndarray, cycles: float) -> np.ndarray:
    half = int(2 / cycles + 0.5)
    tone = np.cos(2 * np.pi * cycles * np.arange(-half, half + 1))
    taps = tone * signal.windows.general_cosine(len(tone), NUTTALL)
    passed = spectrum * fft.rfft(taps, 2 * len(spectrum) - 2)
    passed[-2:] = passed[-2] * spectrum[-1]  # a slip in WORLD, which quiet passages feel
    return fft.irfft(passed)[half + 1 :]


def _heard(wave: np.ndarray, rate: float, centres: np.ndarray, band: float) -> np.ndarray:
    """The mean frequency of the band's four kinds of event, where that lies in the band."""
    slope, hertz = np.diff(wave), np.zeros(len(centres))
    for curve in (wave, -wave, slope, -slope):
        before = np.flatnonzero((curve[:-1] > 0) & (curve[1:] <= 0))
        if len(before) < 4:
            return np.zeros(len(centres))
        events = before + 1 + curve[before] / (curve[before] - curve[before + 1])
        times, rates = (events[1:] + events[:-1]) / 2, rate / np.diff(events)
        for end, inner, edge in ((0, 1, 0), (-1, -2, len(wave) + 1)):  # carried on
            rise = (rates[end] - rates[inner]) / (times[end] - times[inner])
            times[end], rates[end] = edge, rates[end] + rise * (edge - times[end])
        hertz += np.interp(centres, times, rates) / 4
    return hertz * ((hertz >= max(0.9 * band, FLOOR_HZ)) & (hertz <= min(1.1 * band, CEILING_HZ)))


def _refined(
    audio: np.ndarray, rate: float, centres: np.ndarray, rough: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate by its harmonics' instantaneous frequencies, and a score for their agreement."""
    hertz, scores = np.zeros_like(rough), np.zeros_like(rough)
    time, place = np.nonzero(rough)
    cycles = rough[time, place] / rate
    halves, orders = (1.5 / cycles + 1).astype(int), np.arange(1, HARMONICS + 1)
    for half in np.unique(halves):
        own, size = halves == half, 2 << int(2 * half + 1).bit_length()
        guess = cycles[own, None]
        frames, frame = np.unique(time[own], return_inverse=True)
        bins, column = np.unique((guess * orders * size + 0.5).astype(int), return_inverse=True)
        plain, turned = (
            s[frame[:, None], column] for s in _spectra(audio, centres[frames], half, bins, size)
        )
        audible, power = orders <= 0.5 / guess, np.abs(plain) ** 2 + 1e-300
        found = bins[column] / size + (plain.conj() * turned).imag / power / (2 * np.pi)
        weights = np.sqrt(power) * audible
        hertz[time[own], place[own]] = rate * (weights * found).sum(1) / (weights * orders).sum(1)
        misses = np.abs(found / orders / guess - 1)
        scores[time[own], place[own]] = 1 / (misses.mean(1, where=audible) + 1e-12)
    kept = (hertz >= FLOOR_HZ) & (hertz <= CEILING_HZ) & (scores >= LEAST_SCORE)
    return hertz * kept, scores * kept


def _spectra(
    audio: np.ndarray, centres: np.ndarray, half: int, bins: np.ndarray, size: int
) -> np.ndarray:
    """At a few bins only: under a Blackman window, and under its derivative."""
    span, left = np.arange(2 * half + 1), centres - half + 0.001
    starts = np.trunc(left + np.copysign(0.5, left)).astype(int) - 1
    # The cosine of a sum, as a product of each term's turn.
    early, late = (np.exp(2j * np.pi / len(span) * own) for own in (centres - starts, span))
    cosine = early[:, None].view(float) @ late[:, None].view(float).T
    window = np.zeros((len(centres), len(span) + 2))
    window[:, 1:-1] = 0.34 + cosine * (0.5 + 0.16 * cosine)
    samples = audio.take(starts[:, None] + span, mode="clip")
    windowed = np.stack([window[:, 1:-1], (window[:, :-2] - window[:, 2:]) / 2]) * samples
    return (windowed @ _turns(size)[span[:, None] * bins & size - 1].view(float)).view(complex)


@cache
def _turns(size: int) -> np.ndarray:
    return np.exp(-2j * np.pi * np.arange(size) / size)
