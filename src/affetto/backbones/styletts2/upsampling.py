"""What both waveform generators are made of."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import Conv, Upsample, mean_of
from affetto.backbones.styletts2.blocks import SnakeBlock
from affetto.backbones.styletts2.settings import HOP, SAMPLE_RATE, Shape

HARMONICS, AMPLITUDE, VOICED_NOISE, LOWEST_HZ = 9, 0.1, 0.003, 10


class Source(nn.Linear):
    """The excitation: sines where there is voicing, and noise where there is none."""

    def __init__(self) -> None:
        super().__init__(HARMONICS, 1)

    def forward(self, pitch: Tensor, random: torch.Generator | None) -> Tensor:  # type: ignore[override]
        """(batch, samples). The noise is drawn on the CPU, so that it is the same on any device."""
        multiples = torch.arange(1, HARMONICS + 1, device=pitch.device)
        turns = (pitch.detach() * multiples / SAMPLE_RATE % 1).cumsum(1)
        phase = F.interpolate((turns * 2 * math.pi).mT * HOP, scale_factor=HOP, mode="linear").mT
        noise = torch.randn(phase.shape, generator=random).to(pitch.device)
        voiced = (pitch > LOWEST_HZ).repeat_interleave(HOP, 1)
        waves = (phase.sin() * AMPLITUDE + VOICED_NOISE * noise).where(
            voiced, AMPLITUDE / 3 * noise
        )
        return super().forward(waves).tanh().squeeze(2)


class Stage(nn.Module):
    def __init__(self, inputs: int, rate: int, rest: int, source: int, shape: Shape) -> None:
        """`rest` is the rate of the stages after it, and `source` the excitation's channels."""
        super().__init__()
        channels, last = inputs // 2, rest == 1
        self.upsample = Upsample(inputs, channels, 2 * rate, rate)
        self.source_conv = Conv(source, channels, 1 if last else 2 * rest, rest)
        self.source_block = SnakeBlock(channels, 11 if last else 7, shape.style)
        self.blocks = nn.ModuleList(SnakeBlock(channels, k, shape.style) for k in shape.kernels)

    def forward(self, x: Tensor, source: Tensor, style: Tensor) -> Tensor:
        x, source = self.upsample(x), self.source_block(self.source_conv(source), style)
        if source.shape[1] > x.shape[1]:  # a centred STFT has one frame more
            x = torch.cat([x[:, 1:2], x], dim=1)
        x = x + source
        return mean_of(block(x, style) for block in self.blocks)
