"""The text encoder and the duration predictor. Masks are (batch, tokens, 1)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import Conv, join_heads, split_heads, zero_conv
from affetto.backbones.matcha.settings import Architecture
from affetto.text.symbols import SYMBOLS


def _norm(channels: int) -> nn.LayerNorm:
    return nn.LayerNorm(channels, eps=1e-4)


def _rotate(x: Tensor) -> Tensor:
    """Rotary positions on the first half of each head."""
    quarter = x.shape[3] // 4
    rates = 10_000 ** -(torch.arange(quarter, device=x.device) / quarter)
    angles = torch.arange(x.shape[2], device=x.device)[:, None] * rates
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    real, imaginary, rest = x.split([quarter, quarter, 2 * quarter], dim=3)
    return torch.cat([real * cos - imaginary * sin, imaginary * cos + real * sin, rest], dim=3)


class Prenet(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(Conv(channels, channels, 5) for _ in range(3))
        self.norms = nn.ModuleList(_norm(channels) for _ in range(3))
        self.output = zero_conv(channels, channels)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        hidden = x
        for conv, norm in zip(self.convs, self.norms, strict=True):
            hidden = F.dropout(norm(conv(hidden * mask)).relu(), 0.5, self.training)
        return x + self.output(hidden)


class EncoderLayer(nn.Module):
    def __init__(self, channels: int, shape: Architecture) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query, self.key, self.value, self.mix = (Conv(channels, channels, 1) for _ in range(4))
        for projection in (self.query, self.key, self.value):
            nn.init.xavier_uniform_(projection.weight)
        self.widen = Conv(channels, shape.encoder_hidden, 3)
        self.narrow = Conv(shape.encoder_hidden, channels, 3)
        self.attention_norm, self.output_norm = _norm(channels), _norm(channels)
        self.dropout = nn.Dropout(shape.encoder_dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            split_heads(p(x), self.heads) for p in (self.query, self.key, self.value)
        )
        attended = F.scaled_dot_product_attention(
            _rotate(query),
            _rotate(key),
            value,
            attn_mask=mask[:, None, None, :, 0],
            dropout_p=self.dropout.p * self.training,
        )
        x = self.attention_norm(x + self.dropout(self.mix(join_heads(attended))))
        hidden = self.dropout(self.widen(x * mask).relu())
        return self.output_norm(x + self.dropout(self.narrow(hidden * mask)))


class TextEncoder(nn.Module):
    def __init__(self, shape: Architecture, bands: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(SYMBOLS), shape.encoder_channels)
        nn.init.normal_(self.embedding.weight, std=shape.encoder_channels**-0.5)
        self.prenet = Prenet(shape.encoder_channels)
        channels = shape.encoder_channels + shape.speaker_channels
        self.layers = nn.ModuleList(
            EncoderLayer(channels, shape) for _ in range(shape.encoder_layers)
        )
        self.prior = Conv(channels, bands, 1)

    def forward(self, tokens: Tensor, mask: Tensor, speaker: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's prior mel, and the hidden state behind it."""
        x = self.prenet(self.embedding(tokens) * self.embedding.embedding_dim**0.5, mask)
        x = torch.cat([x, speaker[:, None].expand(-1, x.shape[1], -1)], dim=2)
        for layer in self.layers:
            x = layer(x, mask)
        return self.prior(x) * mask, x


class DurationPredictor(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        inputs, channels = shape.encoder_channels + shape.speaker_channels, shape.duration_channels
        self.convs = nn.ModuleList([Conv(inputs, channels, 3), Conv(channels, channels, 3)])
        self.norms = nn.ModuleList(_norm(channels) for _ in range(2))
        self.dropout = nn.Dropout(shape.encoder_dropout)
        self.output = Conv(channels, 1, 1)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = self.dropout(norm(conv(x * mask).relu()))
        return self.output(x) * mask
