"""Recordings as Kokoro learns from them: at one level, with set silences, and their contours."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import librosa
import numpy as np
import torch
from torch import Tensor

from affetto.audio.pitch import pitch_track
from affetto.audio.waveform import Speech, at_level, trimmed
from affetto.backbones.styletts2.settings import FRAME, HOP, SAMPLE_RATE
from affetto.corpus.manifest import Utterance
from affetto.packs import Pack
from affetto.text.kokoro import to_tokens

LEVEL = -25  # dBFS, of the speech
SILENCE = 10 * FRAME  # at each end


class Take(NamedTuple):
    id: str
    tokens: np.ndarray
    signal: np.ndarray  # (instants, 2 + HOP): pitch, energy and the samples; mapped from disk
    speaker: int
    emotion: str
    durations: np.ndarray  # empty before alignment

    @property
    def audio(self) -> np.ndarray:
        return self.signal[:, 2:].astype("float32").ravel()


def analysed(speech: Speech) -> np.ndarray:
    """A take's `signal`."""
    audio = at_level(trimmed(speech).at(SAMPLE_RATE), LEVEL)
    audio = np.pad(audio, (SILENCE, SILENCE + -len(audio) % FRAME))
    times, hertz = pitch_track(Speech(audio, SAMPLE_RATE))
    instants = (np.arange(len(audio) // HOP) + 0.5) * HOP / SAMPLE_RATE
    pitch = np.nan_to_num(np.interp(instants, times, hertz))
    return np.column_stack([pitch, energy(audio), audio.reshape(-1, HOP)])


def energy(audio: np.ndarray) -> np.ndarray:
    """StyleTTS 2's: the log norm of a power mel, whose filters it made for 16 kHz."""
    power = np.abs(librosa.stft(audio, n_fft=2048, hop_length=HOP, win_length=1200)) ** 2
    filters = _filters(16_000, 2048, htk=True, norm=None)
    return np.log(np.linalg.norm(1e-5 + filters @ power[:, :-1], axis=0))


def log_mel(audio: Tensor) -> Tensor:
    """(instants, bands). The floor keeps a recording's background noise from being learnt."""
    window = torch.hann_window(1024, device=audio.device)
    spectrum = torch.stft(audio, 1024, HOP, window=window, pad_mode="constant", return_complex=True)
    filters = torch.from_numpy(_filters(SAMPLE_RATE, 1024, fmax=11_000)).to(audio.device)
    return (filters @ spectrum[:, :-1].abs() + 3e-4).log().T


@cache
def _filters(rate: int, size: int, **options: Any) -> np.ndarray:
    return librosa.filters.mel(sr=rate, n_fft=size, n_mels=80, **options)


def load_takes(
    clips: Iterable[Utterance], takes: Path, rows: Mapping[str, int], alignment: Path | None = None
) -> list[Take]:
    signals = Pack(takes / "signals")
    durations = Pack(alignment / "durations") if alignment else None
    return [
        Take(
            clip.id,
            to_tokens(clip.phonemes),
            signals[clip.id],
            rows[clip.speaker],
            clip.emotion,
            np.empty(0, int) if durations is None else durations[clip.id],
        )
        for clip in clips
    ]
