"""The U-Net that predicts the flow's velocity."""

import math
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.activations import mish, snake
from affetto.backbones.layers import Conv, Upsample, group_norm, join_heads, split_heads
from affetto.backbones.matcha.padding import Padding
from affetto.backbones.matcha.settings import Architecture
from affetto.onednn import Linear, plain_cpu

FEWEST_FRAMES = 400  # in a batch, that repay tiles


class BatchConv(Conv):
    """Tiled in a large batch, unless bfloat16 makes the direct way quicker."""

    def forward(self, x: Tensor) -> Tensor:
        if not plain_cpu(x) or x.shape[:2].numel() < FEWEST_FRAMES:
            return super().forward(x)
        from affetto.backbones.tiled import tiled  # one sentence need not wait for numba

        return tiled(self, x)


class ConvBlock(nn.Module):
    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.conv = BatchConv(inputs, channels, 3)
        self.norm = nn.GroupNorm(8, channels)

    def forward(self, x: Tensor, padding: Padding) -> Tensor:
        """`x` must be zero on padding."""
        return mish(group_norm(self.conv(x), self.norm, padding.own))


class Transformer(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        channels, inner = shape.decoder_channels, shape.heads * shape.decoder_head_channels
        self.heads = shape.heads
        self.attention_norm, self.feed_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.query, self.key, self.value = (Linear(channels, inner, bias=False) for _ in range(3))
        self.mix = Linear(inner, channels)
        self.widen, self.narrow = (
            Linear(channels, 4 * channels),
            Linear(4 * channels, channels),
        )
        self.log_alpha, self.log_beta = (nn.Parameter(torch.zeros(4 * channels)) for _ in range(2))
        self.dropout = nn.Dropout(shape.decoder_dropout)

    def forward(self, x: Tensor, padding: Padding) -> Tensor:
        normed = self.attention_norm(x)
        query, key, value = (
            split_heads(p(normed), self.heads) for p in (self.query, self.key, self.value)
        )
        attended = F.scaled_dot_product_attention(query, key, value, padding.attention_bias)
        x = x + self.dropout(self.mix(join_heads(attended)))
        alpha, gain = self.log_alpha.exp(), 1 / (self.log_beta.exp() + 1e-9)
        return x + self.narrow(self.dropout(snake(self.widen(self.feed_norm(x)), alpha, gain)))


class Stage(nn.Module):
    """A residual block that hears the condition, then a transformer."""

    def __init__(self, inputs: int, shape: Architecture) -> None:
        super().__init__()
        channels = shape.decoder_channels
        self.first, self.second = ConvBlock(inputs, channels), ConvBlock(channels, channels)
        self.condition = Linear(4 * channels, channels)
        self.shortcut = Conv(inputs, channels, 1)
        self.transformer = Transformer(shape)

    def forward(self, x: Tensor, condition: Tensor, padding: Padding) -> Tensor:
        x = padding.clear(x)
        hidden = self.first(x, padding) + self.condition(mish(condition))
        hidden = padding.clear(self.second(padding.clear(hidden), padding))
        return self.transformer(hidden + self.shortcut(x), padding)


class Descent(nn.Module):
    """The U-Net down to its middle: the half that a ControlNet copies."""

    def __init__(self, inputs: int, shape: Architecture) -> None:
        super().__init__()
        channels = shape.decoder_channels
        self.stages = nn.ModuleList([Stage(inputs, shape), Stage(channels, shape)])
        self.exits = nn.ModuleList(
            [Conv(channels, channels, 3, stride=2), BatchConv(channels, channels, 3)]
        )
        self.middle = nn.ModuleList(
            Stage(channels, shape) for _ in range(shape.decoder_middle_blocks)
        )

    def forward(
        self,
        x: Tensor,
        condition: Tensor,
        padding: Padding,
        residuals: Iterable[Sequence[Tensor]] = (),
    ) -> list[Tensor]:
        """The features after each down stage and after the middle: the three injection points."""
        half, half_condition = padding.halved(), condition[:, ::2]
        tracks = list(residuals)

        def injected(features: Tensor, point: int) -> Tensor:
            return sum((track[point] for track in tracks), features)

        fine = injected(self.stages[0](x, condition, padding), 0)
        coarse = injected(
            self.stages[1](self.exits[0](padding.clear(fine)), half_condition, half), 1
        )
        x = self.exits[1](half.clear(coarse))
        for stage in self.middle:
            x = stage(x, half_condition, half)
        return [fine, coarse, injected(x, 2)]


class Decoder(nn.Module):
    def __init__(self, shape: Architecture, bands: int) -> None:
        super().__init__()
        self.inputs, channels = 2 * bands + shape.speaker_channels, shape.decoder_channels
        self.time = nn.Sequential(
            Linear(self.inputs, 4 * channels), nn.SiLU(), Linear(4 * channels, 4 * channels)
        )
        self.descent = Descent(self.inputs, shape)
        self.stages = nn.ModuleList(Stage(2 * channels, shape) for _ in range(2))
        self.exits = nn.ModuleList(
            [Upsample(channels, channels, 4, 2), BatchConv(channels, channels, 3)]
        )
        self.final = ConvBlock(channels, channels)
        self.output = Conv(channels, bands, 1)

    def embed_time(self, t: Tensor) -> Tensor:
        """(batch,) in 0…1 to (batch, 1, 4 × channels)"""
        count = self.inputs // 2
        rates = torch.exp(torch.arange(count, device=t.device) * -(math.log(10_000) / (count - 1)))
        angles = 1000 * t[:, None, None] * rates
        return self.time(torch.cat([angles.sin(), angles.cos()], dim=2))

    def forward(
        self, x: Tensor, time: Tensor, padding: Padding, residuals: Iterable[Sequence[Tensor]] = ()
    ) -> Tensor:
        """`x` is the noisy mel, the prior and the speaker, side by side."""
        fine, coarse, x = self.descent(x, time, padding, residuals)
        levels = zip(
            self.stages, self.exits, (coarse, fine), (padding.halved(), padding), strict=True
        )
        for stage, leave, skip, level in levels:
            x = leave(level.clear(stage(torch.cat([x, skip], dim=2), time, level)))
        return padding.clear(self.output(self.final(padding.clear(x), padding)))
