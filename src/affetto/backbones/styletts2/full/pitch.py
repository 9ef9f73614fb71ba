"""The pitch extractor: the classifying half of JDC (Kum and Nam, 2019), giving hertz."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.styletts2.blocks import BiLstm


def _pair(inputs: int, outputs: int) -> nn.Sequential:
    first, second = (nn.Conv2d(n, outputs, 3, padding=1, bias=False) for n in (inputs, outputs))
    return nn.Sequential(first, nn.BatchNorm2d(outputs), nn.LeakyReLU(), second)


class Narrowing(nn.Module):
    """A residual block that halves the bands."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm, self.pair = nn.BatchNorm2d(inputs), _pair(inputs, outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = F.max_pool2d(F.leaky_relu(self.norm(x)), (1, 2))
        return self.pair(x) + self.shortcut(x)


class PitchExtractor(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        blocks = (Narrowing(a * width, b * width) for a, b in pairwise((1, 2, 3, 4)))
        self.layers = nn.Sequential(_pair(1, width), *blocks, nn.BatchNorm2d(4 * width))
        self.lstm, self.head = BiLstm(8 * width, 8 * width), nn.Linear(8 * width, 1)

    def forward(self, mel: Tensor) -> Tensor:
        """(batch, instants, 1)"""
        with torch.autocast(mel.device.type, enabled=False):  # bfloat16 has steps of 2 Hz
            x = F.max_pool2d(F.leaky_relu(self.layers(mel.unsqueeze(1))), (1, 4))
            return self.head(self.lstm(x.transpose(1, 2).flatten(2))).abs()
