"""The HiFi-GAN-type generator: upsampling all the way to samples."""

import math

import torch
from torch import Tensor, nn

from affetto.backbones.activations import snake
from affetto.backbones.layers import Conv
from affetto.backbones.styletts2.settings import Shape
from affetto.backbones.styletts2.upsampling import Source, Stage

RATES = 10, 5, 3, 2


class HifiGan(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        sizes = [shape.channels >> halvings for halvings in range(len(RATES) + 1)]
        self.source = Source()
        self.stages = nn.ModuleList(
            Stage(sizes[n], rate, math.prod(RATES[n + 1 :]), 1, shape)
            for n, rate in enumerate(RATES)
        )
        self.alphas = nn.ParameterList(torch.ones(size) for size in sizes)
        self.head = Conv(sizes[-1], 1, 7)

    def forward(
        self, x: Tensor, pitch: Tensor, style: Tensor, random: torch.Generator | None
    ) -> Tensor:
        """(batch, samples)"""
        exact = self.alphas[0].dtype
        with torch.autocast(x.device.type, enabled=False):
            source = self.source(pitch.to(exact), random).unsqueeze(2)
        for stage, alpha in zip(self.stages, self.alphas, strict=False):
            x = stage(snake(x, alpha), source, style)
        with torch.autocast(x.device.type, enabled=False):  # rounding here would be heard as hiss
            return self.head(snake(x.to(exact), self.alphas[-1])).squeeze(2).tanh()
