"""Blocks that a style steers. A style is (batch, 1, channels), or has a value for each frame."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.activations import NormedSnake
from affetto.backbones.layers import Conv, Upsample, instance_norm
from affetto.backbones.tiled import LongConv


def stretched(values: Tensor, length: int) -> Tensor:
    """To a finer time axis. Values for a whole utterance stay as they are."""
    if values.shape[1] in (1, length):
        return values
    return values[:, torch.arange(length, device=values.device) * values.shape[1] // length]


class BiLstm(nn.LSTM):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs // 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor, style: Tensor | None = None) -> Tensor:  # type: ignore[override]
        if style is not None:
            x = torch.cat([x, style.expand(-1, x.shape[1], -1)], dim=2)
        return super().forward(x)[0]


class StyledNorm(nn.Linear):
    """AdaIN: each channel is normalised over time, then scaled and shifted by the style."""

    def __init__(self, channels: int, style: int) -> None:
        super().__init__(style, 2 * channels)

    def affine(self, style: Tensor, length: int) -> tuple[Tensor, Tensor]:
        with torch.autocast(style.device.type, enabled=False):
            gain, shift = stretched(super().forward(style), length).chunk(2, dim=2)
        return 1 + gain, shift

    def forward(self, x: Tensor, style: Tensor) -> Tensor:  # type: ignore[override]
        return instance_norm(x, *self.affine(style, x.shape[1]))


class StyledLayerNorm(StyledNorm):
    def forward(self, x: Tensor, style: Tensor) -> Tensor:  # type: ignore[override]
        scale, shift = self.affine(style, x.shape[1])
        return shift.addcmul(F.layer_norm(x, x.shape[2:]), scale)


class StyledBlock(nn.Module):
    """A residual block, which may double the length."""

    def __init__(
        self, inputs: int, outputs: int, style: int, doubles: bool = False, dropout: float = 0
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.norm1, self.norm2 = StyledNorm(inputs, style), StyledNorm(outputs, style)
        self.conv1, self.conv2 = Conv(inputs, outputs, 3), Conv(outputs, outputs, 3)
        self.double_length = Upsample(inputs, inputs, 3, 2, inputs) if doubles else nn.Identity()
        self.shortcut = Conv(inputs, outputs, 1, bias=False) if inputs != outputs else nn.Identity()

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        hidden = self.double_length(F.leaky_relu(self.norm1(x, style), 0.2))
        hidden = F.leaky_relu(self.norm2(self.conv1(self.dropout(hidden)), style), 0.2)
        hidden = self.conv2(self.dropout(hidden))
        return (hidden + stretched(self.shortcut(x), hidden.shape[1])) * 0.5**0.5


class SnakeConv(nn.Module):
    def __init__(self, channels: int, kernel: int, dilation: int, style: int) -> None:
        super().__init__()
        self.norm = StyledNorm(channels, style)
        self.alpha = nn.Parameter(torch.ones(channels))
        self.conv = LongConv(channels, kernel, dilation)

    def forward(self, x: Tensor, style: Tensor, residual: Tensor | None = None) -> Tensor:
        return self.conv(x, NormedSnake(*self.norm.affine(style, x.shape[1]), self.alpha), residual)


class SnakeBlock(nn.Module):
    """Three residual pairs of convolutions, ever more dilated."""

    def __init__(self, channels: int, kernel: int, style: int) -> None:
        super().__init__()
        self.first = nn.ModuleList(SnakeConv(channels, kernel, d, style) for d in (1, 3, 5))
        self.second = nn.ModuleList(SnakeConv(channels, kernel, 1, style) for _ in range(3))

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        for first, second in zip(self.first, self.second, strict=True):
            x = second(first(x, style), style, x)
        return x
