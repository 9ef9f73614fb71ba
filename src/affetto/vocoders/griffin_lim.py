"""The fast Griffin-Lim algorithm (Perraudin et al., 2013), which needs no trained weights."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from affetto.audio.mel import filterbank
from affetto.audio.settings import MelSettings
from affetto.vocoders.settings import VocoderSettings
from affetto.vocoders.vocoder import Vocoder

MOMENTUM = 0.99
UNMIXING_ROUNDS = 30


class GriffinLim(Vocoder):
    filters: Tensor

    def __init__(self, settings: VocoderSettings, mel: MelSettings) -> None:
        super().__init__(settings, mel)
        self.register_buffer("filters", torch.zeros(mel.bands, mel.n_fft // 2 + 1))

    def prepare(self, checkpoint: Path | None) -> None:
        self.filters.copy_(torch.from_numpy(filterbank(self.mel)))

    def forward(self, log_mel: Tensor, mixed: bool = False) -> Tensor:
        magnitude = self._unmix(log_mel.exp())
        angles = (
            torch.rand(magnitude.shape, generator=torch.Generator().manual_seed(0)) * 2 * torch.pi
        )
        spectrum = torch.polar(magnitude, angles.to(magnitude.device))
        overlap = self._overlap_add(self.window.square().expand(magnitude.shape[0], -1)).clamp_min(
            1e-2
        )
        previous = torch.zeros_like(spectrum)
        for _ in range(self.settings.iterations):
            audio = self._overlap_add(torch.fft.irfft(spectrum) * self.window) / overlap
            consistent = torch.fft.rfft(audio.unfold(0, self.mel.n_fft, self.mel.hop) * self.window)
            spectrum = magnitude * torch.sgn(consistent - MOMENTUM / (1 + MOMENTUM) * previous)
            previous = consistent
        audio = self._overlap_add(torch.fft.irfft(spectrum) * self.window) / overlap
        return audio[(self.mel.n_fft - self.mel.hop) // 2 :][: log_mel.shape[0] * self.mel.hop]

    def _unmix(self, mel: Tensor) -> Tensor:
        """A non-negative spectrum with this mel, by Richardson-Lucy updates."""
        share = self.filters / self.filters.sum(0).clamp_min(1e-12)
        spectrum = mel @ share
        for _ in range(UNMIXING_ROUNDS):
            spectrum = spectrum * ((mel / (spectrum @ self.filters.T).clamp_min(1e-12)) @ share)
        return spectrum

    def _overlap_add(self, frames: Tensor) -> Tensor:
        """`torch.istft` would redo the window's checks and sums in each iteration."""
        hop, (count, size) = self.mel.hop, frames.shape
        pieces = F.pad(frames, (0, -size % hop)).unflatten(1, (-1, hop))
        audio = frames.new_zeros(count + pieces.shape[1] - 1, hop)
        for offset, piece in enumerate(pieces.unbind(1)):
            audio[offset : offset + count] += piece
        return audio.flatten()[: (count - 1) * hop + size]
