"""Log-mel spectrograms as Matcha-TTS and HiFi-GAN define them."""

from functools import cache

import librosa
import numpy as np

from affetto.audio.settings import MelSettings


@cache
def filterbank(mel: MelSettings) -> np.ndarray:
    """(bands, FFT bins)"""
    return librosa.filters.mel(
        sr=mel.sample_rate, n_fft=mel.n_fft, n_mels=mel.bands, fmin=mel.f_min, fmax=mel.f_max
    )


def log_mel(audio: np.ndarray, mel: MelSettings) -> np.ndarray:
    """(len(audio) // hop, bands)"""
    padded = np.pad(audio, (mel.n_fft - mel.hop) // 2, mode="reflect")
    spectrum = librosa.stft(padded, n_fft=mel.n_fft, hop_length=mel.hop, center=False)
    magnitude = np.sqrt(np.abs(spectrum) ** 2 + 1e-9)
    return np.log(np.maximum(filterbank(mel) @ magnitude, 1e-5)).T
