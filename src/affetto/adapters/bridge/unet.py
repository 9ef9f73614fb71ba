"""The U-Net that serves as vector field and as readout."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.adapters.bridge.layers import Conv, GroupNorm, Up
from affetto.backbones.activations import mish


class Mask(NamedTuple):
    """What a block is to leave out."""

    counted: Tensor | None = None  # (length, batch, 1): false on padding
    kept: Tensor | None = None  # multiplies the output: 0 on padding, and on what dropout drops


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv, self.norm = Conv(inputs, outputs), GroupNorm(outputs)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        x = mish(self.norm(self.conv(x), mask.counted))
        return x if mask.kept is None else x * mask.kept


class UNet(nn.Module):
    def __init__(self, inputs: int, outputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.width, self.dropout = width, dropout
        self.first, self.down = Block(inputs, width), Conv(width, width, stride=2)
        self.middle = nn.ModuleList(Block(width, width) for _ in range(2))
        self.up, self.last = Up(width), Block(2 * width, width)
        self.head = nn.Linear(width, outputs)

    def forward(self, x: Tensor, lengths: np.ndarray) -> Tensor:
        """From (batch, length, inputs) to (batch, length, outputs)."""
        return self.head(self.features(x.transpose(0, 1), self.masks(lengths))).transpose(0, 1)

    def masks(self, lengths: np.ndarray) -> list[Mask]:
        """One for each block. In training, every call draws dropout anew."""
        device, masks = self.head.weight.device, []
        for stride in (1, 2, 2, 1):
            counted = kept = None
            starts = torch.arange(0, lengths.max(), stride, device=device)[:, None, None]
            if lengths.min() < lengths.max():
                counted = kept = starts < torch.tensor(lengths.tolist(), device=device)[:, None]
            if self.training and self.dropout:
                ones = self.head.weight.new_ones(len(starts), len(lengths), self.width)
                kept = F.dropout(ones if counted is None else ones * counted, self.dropout)
            masks.append(Mask(counted, kept))
        return masks

    def features(self, x: Tensor, masks: list[Mask]) -> Tensor:
        """All but the head, which is linear; over (length, batch, channels)."""
        first, *middle, last = masks
        skip = self.first(_cleared(x, first), first)
        x = _cleared(self.down(skip), middle[0])
        for block, mask in zip(self.middle, middle, strict=True):
            x = block(x, mask)
        x = _cleared(self.up(x)[: skip.shape[0]], last)
        return self.last(torch.cat([skip, x], dim=2), last)


def _cleared(x: Tensor, mask: Mask) -> Tensor:
    return x if mask.counted is None else x.where(mask.counted, 0)
