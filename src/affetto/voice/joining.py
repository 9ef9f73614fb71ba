"""Phrases into one performance: with a reader's pauses, a steady level, and each word's time."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from affetto.audio.waveform import Speech, active_level, frame_levels, unclipped

QUIET, MARGIN, MOST_GAIN = 45, 0.03, 6  # dB below the loudest frame; seconds; dB


class Timed(NamedTuple):
    word: str
    start: float  # seconds
    end: float


class Performance(Speech):
    words: Sequence[Timed] = ()

    @classmethod
    def of(cls, audio: np.ndarray, sample_rate: int, words: Sequence[Timed]) -> Performance:
        performance = cls(audio, sample_rate)
        performance.words = words
        return performance

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.audio, dtype, copy=copy)


class Joiner:
    """The very first and last silences stay as the voice made them."""

    def __init__(self, sample_rate: int) -> None:
        self._rate, self._samples = sample_rate, 0
        self._levels = defaultdict[Hashable, list[float]](list)

    def silence(self, seconds: float) -> Performance:
        self._samples += (samples := round(seconds * self._rate))
        return Performance(np.zeros(samples, np.float32), self._rate)

    def add(
        self, audio: np.ndarray, words: Sequence[Timed], manner: Hashable, gap: float | None
    ) -> Performance:
        """`words` are timed within the phrase. With no `gap`, nothing follows."""
        speech, start, end = Speech(audio, self._rate), 0, len(audio)
        if not speech.silent and speech.seconds > 0.1:
            # Each phrase is normed alone, so levels wander. One manner's are brought to their mean.
            (levels := self._levels[manner]).append(active_level(speech))
            audio = audio * 10 ** float(
                np.clip(fmean(levels) - levels[-1], -MOST_GAIN, MOST_GAIN) / 20
            )
            start, end = self._sounding(speech, self._samples > 0, gap is not None)
        audio, fade = (
            audio[start:end].copy(),
            np.linspace(0, 1, self._rate // 100, dtype=np.float32),
        )
        if start:
            audio[: len(fade)] *= fade
        if end < len(speech.audio):
            audio[-len(fade) :] *= fade[::-1]
        now, seconds = self._samples / self._rate, len(audio) / self._rate
        timed = [
            Timed(
                word,
                *(now + np.clip(np.subtract(times, start / self._rate), 0, seconds))
                .round(3)
                .tolist(),
            )
            for word, *times in words
        ]
        audio = np.pad(unclipped(audio), (0, round(max(0, (gap or 0) - 2 * MARGIN) * self._rate)))
        self._samples += len(audio)
        return Performance.of(audio, self._rate, timed)

    def _sounding(self, speech: Speech, before: bool, after: bool) -> tuple[int, int]:
        levels, size, margin = frame_levels(speech), self._rate // 100, round(MARGIN * self._rate)
        first, last = np.flatnonzero(levels > levels.max() - QUIET)[[0, -1]].tolist()
        end = min((last + 1) * size + margin, len(speech.audio))
        return max(0, first * size - margin) * before, end if after else len(speech.audio)
