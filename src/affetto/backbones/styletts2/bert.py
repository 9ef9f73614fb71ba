"""PL-BERT: an ALBERT over phonemes, whose one layer is applied many times."""

import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import join_heads, split_heads
from affetto.backbones.styletts2.settings import Shape
from affetto.onednn import Linear

EMBEDDING, POSITIONS, EPSILON = 128, 512, 1e-12


class Bert(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels, self.heads, self.layers = shape.bert_channels, shape.bert_heads, shape.bert_layers
        self.symbols, self.positions, self.segments = (
            nn.Embedding(rows, EMBEDDING) for rows in (shape.symbols, POSITIONS, 2)
        )
        self.embedding_norm = nn.LayerNorm(EMBEDDING, EPSILON)
        self.lift = Linear(EMBEDDING, channels)
        self.query, self.key, self.value, self.mix = (Linear(channels, channels) for _ in range(4))
        self.attention_norm, self.feed_norm = (nn.LayerNorm(channels, EPSILON) for _ in range(2))
        self.widen = Linear(channels, shape.bert_inner)
        self.narrow = Linear(shape.bert_inner, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        places = self.positions.weight[: tokens.shape[1]] + self.segments.weight[0]
        x = self.lift(self.embedding_norm(self.symbols(tokens) + places))
        for _ in range(self.layers):
            query, key, value = (
                split_heads(part(x), self.heads) for part in (self.query, self.key, self.value)
            )
            attended = join_heads(F.scaled_dot_product_attention(query, key, value))
            x = self.attention_norm(x + self.mix(attended))
            x = self.feed_norm(x + self.narrow(F.gelu(self.widen(x), approximate="tanh")))
        return x
