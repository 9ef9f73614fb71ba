"""StyleTTS 2's mel spectrograms, through which gradients pass."""

import warnings
from functools import cache

import librosa
import numpy as np
import torch
from torch import Tensor

from affetto.backbones.styletts2.full.settings import BANDS
from affetto.backbones.styletts2.settings import HOP

MEAN, SPREAD = -4, 4  # of the log power


def magnitudes(audio: Tensor, size: int, hop: int, width: int) -> Tensor:
    """(batch, instants, frequencies)"""
    window = torch.hann_window(width, device=audio.device)
    return torch.stft(audio.float(), size, hop, width, window, return_complex=True).abs().mT


def normal_mel(audio: Tensor, size: int, hop: int, width: int, rate: int, bands: int) -> Tensor:
    with torch.autocast(audio.device.type, enabled=False):
        filters = torch.tensor(_filters(rate, size, bands), device=audio.device)
        power = magnitudes(audio, size, hop, width).square() @ filters.T
    return ((1e-5 + power).log() - MEAN) / SPREAD


def input_mel(audio: Tensor) -> Tensor:
    """Two instants for each frame. The published models learnt with filters made for 16 kHz."""
    return normal_mel(audio, 2048, HOP, 1200, 16_000, BANDS)[..., :-1, :]


def energy(mel: Tensor) -> Tensor:
    """(batch, instants, 1)"""
    return (mel * SPREAD + MEAN).exp().norm(dim=-1, keepdim=True).log()


@cache
def _filters(rate: int, size: int, bands: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # the finest bands of one loss are empty
        return librosa.filters.mel(sr=rate, n_fft=size, n_mels=bands, htk=True, norm=None)
