"""From phone states, pitch and energy to the features that a waveform generator takes."""

import torch
from torch import Tensor, nn

from affetto.backbones.layers import Conv
from affetto.backbones.styletts2.blocks import StyledBlock
from affetto.backbones.styletts2.settings import Shape

REMINDER = 64  # channels of the phone states that every block is given again


class Decoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels, wide, style = shape.channels, shape.decoder_channels, shape.style
        self.pitch, self.energy = Conv(1, 1, 3, stride=2), Conv(1, 1, 3, stride=2)
        self.reminder = Conv(channels, REMINDER, 1)
        self.first = StyledBlock(channels + 2, wide, style)
        inputs = wide + REMINDER + 2
        self.blocks = nn.ModuleList(StyledBlock(inputs, wide, style) for _ in range(3))
        self.blocks.append(StyledBlock(inputs, channels, style, doubles=True))

    def forward(self, states: Tensor, pitch: Tensor, energy: Tensor, style: Tensor) -> Tensor:
        contours = [self.pitch(pitch), self.energy(energy)]
        x = self.first(torch.cat([states, *contours], dim=2), style)
        reminder = [self.reminder(states), *contours]
        for block in self.blocks:
            x = block(torch.cat([x, *reminder], dim=2), style)
        return x
