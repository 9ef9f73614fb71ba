"""iSTFTNet: upsampling to short spectra, excited by the harmonics of the pitch."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import Conv
from affetto.backbones.styletts2.settings import Shape
from affetto.backbones.styletts2.upsampling import Source, Stage

N_FFT, STRIDE = 20, 5
SPECTRUM = N_FFT + 2  # magnitudes, then phases


class IstftNet(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels = shape.channels
        self.source = Source()
        self.stages = nn.ModuleList(
            [Stage(channels, 10, 6, SPECTRUM, shape), Stage(channels // 2, 6, 1, SPECTRUM, shape)]
        )
        self.head = Conv(channels // 4, SPECTRUM, 7)

    def forward(
        self, x: Tensor, pitch: Tensor, style: Tensor, random: torch.Generator | None
    ) -> Tensor:
        """(batch, samples)"""
        window = torch.hann_window(N_FFT, device=x.device)
        with torch.no_grad(), torch.autocast(x.device.type, enabled=False):
            excitation = self.source(pitch.float(), random)
            spectrum = torch.stft(excitation, N_FFT, STRIDE, window=window, return_complex=True).mT
            source = torch.cat([spectrum.abs(), spectrum.angle()], dim=2)
        for stage in self.stages:
            x = stage(F.leaky_relu(x, 0.1), source, style)
        with torch.autocast(x.device.type, enabled=False):  # rounding here would be heard as hiss
            magnitude, phase = self.head(F.leaky_relu(x).float()).mT.chunk(2, dim=1)
            spectrum = torch.polar(magnitude.exp(), phase.sin())
            return torch.istft(spectrum, N_FFT, STRIDE, window=window)
