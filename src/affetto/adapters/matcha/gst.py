"""Global style tokens (Wang et al., 2018): the DTRF paper's frozen-backbone baseline."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.matcha.adapter import Adapter
from affetto.adapters.settings import Additions
from affetto.backbones.layers import zero_conv
from affetto.backbones.matcha.model import Encoding, Matcha

FILTERS, SUMMARY, TOKENS, HEADS, CHANNELS = (1, 32, 32, 64, 64, 128, 128), 128, 10, 4, 256


class StyleTokens(Adapter):
    """Its direction is a style embedding, which shifts both of the decoder's conditions."""

    def __init__(self, backbone: Matcha, additions: Additions, emotion_channels: int) -> None:
        super().__init__(backbone, additions, emotion_channels)
        bands, width = backbone.config.mel.bands, CHANNELS // HEADS
        # Normed by clip and not by batch, so that neighbours change no result.
        self.convs = nn.Sequential(
            *(
                layer
                for a, b in pairwise(FILTERS)
                for layer in (nn.Conv2d(a, b, 3, 2, 1), nn.GroupNorm(1, b), nn.ReLU())
            )
        )
        self.summary = nn.GRU(FILTERS[-1] * -(-bands // 2 ** (len(FILTERS) - 1)), SUMMARY)
        self.query, self.tokens = (
            nn.Linear(SUMMARY, CHANNELS),
            nn.Parameter(torch.randn(TOKENS, width) / 2),
        )
        self.attention = nn.MultiheadAttention(CHANNELS, HEADS, kdim=width, vdim=width)
        self.to_states = zero_conv(CHANNELS, bands)
        self.to_speaker = zero_conv(CHANNELS, backbone.config.architecture.speaker_channels)

    def embed(self, mel: Tensor) -> Tensor:
        """From one normalised (frames, bands) mel to (1, CHANNELS)."""
        heard = self.convs(mel[None, None])[0].transpose(0, 1).flatten(1)
        with torch.autocast(mel.device.type, enabled=False):
            tokens = self.tokens.tanh()
            return self.attention(self.query(self.summary(heard.float())[1]), tokens, tokens)[0]

    def phone_states(
        self, encoding: Encoding, durations: Sequence[np.ndarray], frames: Control
    ) -> Tensor:
        return frames.strength * self.to_states(frames.direction)

    def speaker(self, frames: Control) -> Tensor:
        return frames.strength * self.to_speaker(frames.direction)
