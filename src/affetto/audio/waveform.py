"""Mono float32 audio: reading, rate and level."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from affetto.audio.conditioning import condition_audio
from affetto.audio.decoding import decode_file
from affetto.audio.writing import writing
from affetto.errors import AffettoError

ACTIVE = 30  # dB below the loudest frame


class Speech(NamedTuple):
    audio: np.ndarray
    sample_rate: int

    @classmethod
    def empty(cls) -> Speech:
        return cls(np.zeros(0, np.float32), 24_000)

    @property
    def silent(self) -> bool:
        return not np.abs(self.audio).max(initial=0) >= 1e-4

    @property
    def seconds(self) -> float:
        return len(self.audio) / self.sample_rate

    def at(self, sample_rate: int) -> np.ndarray:
        if sample_rate == self.sample_rate:
            return self.audio
        return soxr.resample(self.audio, self.sample_rate, sample_rate)

    def save(self, path: str | Path, synthetic: bool = True) -> None:
        """Write the format that the suffix names, with a tag that says whether a model spoke."""
        with writing(Path(path), self.sample_rate, synthetic) as write:
            write(self.audio)


def read_audio(path: Path, longest: float = np.inf) -> Speech:
    """Decode and condition a file: channel selection, DC removal and scale.

    Raises `AffettoError` if it is unreadable, truncated or over `longest` seconds long.
    """
    channels, sample_rate, max_peak, is_synthetic = decode_file(path, longest)
    if not np.isfinite(channels).all():
        raise AffettoError("the audio holds values that are not numbers")
    if is_synthetic and channels.shape[1] == 1:  # a model's output is scored exactly as written
        return Speech(channels[:, 0], sample_rate)
    return Speech(condition_audio(channels, sample_rate, max_peak), sample_rate)


def at_level(audio: np.ndarray, dbfs: float) -> np.ndarray:
    """Scale to an RMS level."""
    rms = max(float(np.sqrt(np.mean(np.square(audio)))), 1e-8)
    return audio * np.float32(10 ** (dbfs / 20) / rms)


def unclipped(audio: np.ndarray) -> np.ndarray:
    """Turn down audio that would clip in a file."""
    return audio / max(1.0, float(np.abs(audio).max(initial=0)) / 0.99)


def tilted(speech: Speech, hertz: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    """Equalise, with a gain that runs straight in log frequency between the given points."""
    size = 2 ** (len(speech.audio) + 1024).bit_length()
    bins = np.fft.rfftfreq(size, 1 / speech.sample_rate)
    gain = 10 ** (np.interp(np.log1p(bins), np.log1p(hertz), decibels) / 20)
    return np.fft.irfft(np.fft.rfft(speech.audio, size) * gain)[: len(speech.audio)].astype(
        "float32"
    )


def trimmed(speech: Speech) -> Speech:
    """Without the silence, or the steady noise, before and after the speech."""
    size = speech.sample_rate // 100
    levels = frame_levels(speech)
    floor, peak = np.percentile(levels, 5), levels.max()
    loud = levels > np.clip(floor + 10, peak - 45, peak - 25)
    # Speech lasts 50 ms or more, which the click of a button does not.
    lasting = np.flatnonzero(np.convolve(loud, np.ones(5), "same") == 5)
    if not len(lasting):
        return speech
    return speech._replace(
        audio=speech.audio[max(lasting[0] - 5, 0) * size : (lasting[-1] + 6) * size]
    )


def frame_levels(speech: Speech) -> np.ndarray:
    """In dBFS, every 10 ms."""
    size = speech.sample_rate // 100
    frames = speech.audio[: len(speech.audio) // size * size].reshape(-1, size)
    return 10 * np.log10(frames.var(axis=1) + 1e-12)


def active_level(speech: Speech) -> float:
    """In dBFS, of the frames that hold speech."""
    levels = frame_levels(speech)
    return float(10 * np.log10(np.mean(10 ** (levels[levels > levels.max() - ACTIVE] / 10))))
