"""Kokoro-82M. It takes one utterance at a time, since its norms span the whole of one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from affetto.backbones.styletts2.bert import Bert
from affetto.backbones.styletts2.decoder import Decoder
from affetto.backbones.styletts2.istftnet import IstftNet
from affetto.backbones.styletts2.predictor import Predictor
from affetto.backbones.styletts2.settings import Shape
from affetto.backbones.styletts2.text_encoder import TextEncoder


class Text(NamedTuple):
    """What no style changes."""

    tokens: Tensor  # (1, tokens)
    context: Tensor  # (1, tokens, channels): for the predictor
    states: Tensor  # (1, tokens, channels): for the decoder


class Score(NamedTuple):
    """All that the decoder is given, and so where adapters may act."""

    states: Tensor  # (1, frames, channels)
    pitch: Tensor  # (1, 2 × frames, 1), in hertz
    energy: Tensor  # (1, 2 × frames, 1)
    style: Tensor  # (1, 1 or frames, channels): the acoustic half


class Kokoro(nn.Module):
    def __init__(self, shape: Shape, generator: Callable[[Shape], nn.Module] = IstftNet) -> None:
        super().__init__()
        self.shape = shape
        self.bert = Bert(shape)
        self.bert_head = nn.Linear(shape.bert_channels, shape.channels)
        self.text_encoder = TextEncoder(shape)
        self.predictor = Predictor(shape)
        self.decoder = Decoder(shape)
        self.generator = generator(shape)

    @property
    def device(self) -> torch.device:
        return self.bert_head.weight.device

    def encode(self, tokens: np.ndarray) -> Text:
        return self.read(torch.from_numpy(tokens)[None].to(self.device))

    def read(self, row: Tensor) -> Text:
        return Text(row, self.bert_head(self.bert(row)), self.text_encoder(row))

    def render(
        self, score: Score, random: torch.Generator | None = None, mixed: bool = False
    ) -> Tensor:
        """(samples,)"""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=mixed):
            return self.generator(self.decoder(*score), score.pitch, score.style, random)[0]
