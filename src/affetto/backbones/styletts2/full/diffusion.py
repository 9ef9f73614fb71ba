"""Style diffusion (Karras et al., 2022): a style that suits the text, in a reference's voice."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from affetto.backbones.styletts2.bert import POSITIONS
from affetto.backbones.styletts2.full.denoiser import Denoiser
from affetto.backbones.styletts2.full.settings import FullShape

MOST_NOISE, LEAST_NOISE, CURVE = 3.0, 1e-4, 9  # the sampler's σ, and its ρ
TRAINING_LOG_NOISE = -3.0  # the mean of log σ, whose spread is 1
TEXT_DROPPED = 0.1  # how often in training, so that guidance has something to steer away from


class Condition(NamedTuple):
    text: Tensor  # (batch, tokens, channels): PL-BERT's states
    reference: Tensor  # (batch, 1, channels): the style of another clip by the speaker
    counted: Tensor  # (batch, tokens, 1): false on padding


class Diffusion(nn.Module):
    spread: Tensor  # of real styles: σ_data

    def __init__(self, shape: FullShape) -> None:
        super().__init__()
        self.denoiser, self.no_text = Denoiser(shape), nn.Embedding(POSITIONS, shape.bert_channels)
        self.register_buffer("spread", torch.tensor(0.2))

    def denoised(
        self, style: Tensor, noise: Tensor, given: Condition, guidance: float = 1
    ) -> Tensor:
        """`noise` is σ, as (batch, 1, 1)."""
        total, no_text = noise.hypot(self.spread), self.no_text.weight[: given.text.shape[1]]
        text = given.text
        if self.training:
            text = no_text.where((torch.rand(len(text), 1, 1) < TEXT_DROPPED).to(text.device), text)

        def guess(text: Tensor) -> Tensor:
            return self.denoiser(style / total, noise.log() / 4, text, *given[1:])

        guessed = guess(text)
        if guidance != 1:
            guessed = guess(no_text.expand_as(text)).lerp(guessed, guidance)
        return (self.spread / total) ** 2 * style + noise * self.spread / total * guessed

    def loss(self, style: Tensor, given: Condition) -> Tensor:
        noise = (torch.randn(len(style), 1, 1) + TRAINING_LOG_NOISE).exp().to(style.device)
        noisy = style + noise * torch.randn(style.shape).to(style.device)
        errors = (self.denoised(noisy, noise, given) - style).square()
        return (errors * (noise**-2 + self.spread**-2)).mean()

    def sample(
        self,
        given: Condition,
        levels: int = 5,
        guidance: float = 1,
        random: torch.Generator | None = None,
    ) -> Tensor:
        """By ancestral DPM-2: a midpoint step to below the next noise level, then fresh noise."""

        def drawn() -> Tensor:
            return torch.randn(given.reference.shape, generator=random).to(given.reference.device)

        def slope(style: Tensor, noise: float) -> Tensor:
            each = style.new_full((len(style), 1, 1), noise)
            return (style - self.denoised(style, each, given, guidance)) / noise

        style = MOST_NOISE * drawn()
        noises = np.linspace(MOST_NOISE ** (1 / CURVE), LEAST_NOISE ** (1 / CURVE), levels) ** CURVE
        for noise, following in pairwise(noises.tolist()):
            below = following**2 / noise
            halfway = style + slope(style, noise) * (below - noise) / 2
            style = style + slope(halfway, (noise + below) / 2) * (below - noise)
            style = style + drawn() * math.sqrt(following**2 - below**2)
        return style
