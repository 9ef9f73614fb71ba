"""The phone states that the decoder speaks from."""

import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import Conv
from affetto.backbones.styletts2.blocks import BiLstm
from affetto.backbones.styletts2.settings import DROPOUT, Shape


class TextEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels = shape.channels
        self.embedding = nn.Embedding(shape.symbols, channels)
        self.convs = nn.ModuleList(Conv(channels, channels, 5) for _ in range(3))
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(3))
        self.lstm = BiLstm(channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = F.dropout(F.leaky_relu(norm(conv(x)), 0.2), DROPOUT, self.training)
        return self.lstm(x)
