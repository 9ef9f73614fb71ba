"""The transformer that style diffusion is built on. It sees the style beside every token."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import join_heads, split_heads
from affetto.backbones.styletts2.blocks import StyledLayerNorm
from affetto.backbones.styletts2.full.settings import FullShape

HEAD_CHANNELS = 64


class Layer(nn.Module):
    def __init__(self, channels: int, style: int, heads: int) -> None:
        super().__init__()
        self.heads, inner = heads, heads * HEAD_CHANNELS
        self.query_norm, self.key_norm = (StyledLayerNorm(channels, style) for _ in range(2))
        self.query, self.key_value = (nn.Linear(channels, n * inner, bias=False) for n in (1, 2))
        self.mix = nn.Linear(inner, channels)
        self.feed = nn.Sequential(
            nn.Linear(channels, 2 * channels), nn.GELU(), nn.Linear(2 * channels, channels)
        )

    def forward(self, x: Tensor, reference: Tensor, counted: Tensor) -> Tensor:
        query = self.query(self.query_norm(x, reference))
        key, value = self.key_value(self.key_norm(x, reference)).chunk(2, dim=2)
        query, key, value = (split_heads(part, self.heads) for part in (query, key, value))
        attended = F.scaled_dot_product_attention(query, key, value, counted.mT.unsqueeze(1))
        x = x + self.mix(join_heads(attended))
        return x + self.feed(x)


class Denoiser(nn.Module):
    def __init__(self, shape: FullShape) -> None:
        super().__init__()
        style = 2 * shape.style
        channels = style + shape.bert_channels
        self.frequencies = nn.Parameter(torch.randn(style // 2))
        self.level, self.reference = nn.Linear(style + 1, channels), nn.Linear(style, channels)
        self.mapping = nn.ModuleList(nn.Linear(channels, channels) for _ in range(2))
        self.layers = nn.ModuleList(
            Layer(channels, style, shape.diffusion_heads) for _ in range(shape.diffusion_layers)
        )
        self.head = nn.Linear(channels, style)

    def forward(
        self, style: Tensor, level: Tensor, text: Tensor, reference: Tensor, counted: Tensor
    ) -> Tensor:
        """Styles and the noise's `level` are (batch, 1, ·); `counted` is false on padding."""
        angles = 2 * math.pi * level * self.frequencies
        level = torch.cat([level, angles.sin(), angles.cos()], dim=2)
        shift = F.gelu(self.level(level)) + F.gelu(self.reference(reference))
        for linear in self.mapping:
            shift = F.gelu(linear(shift))
        x = torch.cat([style.expand(-1, text.shape[1], -1), text], dim=2)
        for layer in self.layers:
            x = layer(x + shift, reference, counted)
        return self.head((x * counted).sum(1, keepdim=True) / counted.sum(1, keepdim=True))
