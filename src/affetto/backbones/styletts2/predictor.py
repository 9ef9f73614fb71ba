"""Durations, pitch and energy, from PL-BERT's states and the prosodic half of a style."""

import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.layers import Conv
from affetto.backbones.styletts2.blocks import BiLstm, StyledBlock, StyledLayerNorm
from affetto.backbones.styletts2.settings import DROPOUT, Shape

LONGEST = 50  # frames that a token can last


class Contour(nn.Module):
    """Two values for each frame."""

    def __init__(self, channels: int, style: int) -> None:
        super().__init__()
        half = channels // 2
        sizes = (channels, channels, False), (channels, half, True), (half, half, False)
        self.blocks = nn.ModuleList(
            StyledBlock(i, o, style, doubles, DROPOUT) for i, o, doubles in sizes
        )
        self.head = Conv(half, 1, 1)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x, style)
        return self.head(x)


class Predictor(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels, style = shape.channels, shape.style
        self.lstms = nn.ModuleList(BiLstm(channels + style, channels) for _ in range(3))
        self.norms = nn.ModuleList(StyledLayerNorm(channels, style) for _ in range(3))
        self.token_lstm, self.frame_lstm = (BiLstm(channels + style, channels) for _ in range(2))
        self.duration = nn.Linear(channels, LONGEST)
        self.pitch, self.energy = Contour(channels, style), Contour(channels, style)

    def styled(self, x: Tensor, style: Tensor) -> Tensor:
        """The tokens' states, from which all three are predicted."""
        for lstm, norm in zip(self.lstms, self.norms, strict=True):
            x = norm(F.dropout(lstm(x, style), DROPOUT, self.training), style)
        return x

    def lasting(self, tokens: Tensor, style: Tensor) -> Tensor:
        """(batch, tokens, LONGEST): the logit that a token lasts beyond each number of frames."""
        return self.duration(F.dropout(self.token_lstm(tokens, style), 0.5, self.training))

    def durations(self, tokens: Tensor, style: Tensor) -> Tensor:
        """(batch, tokens, 1), in frames and not rounded."""
        return self.lasting(tokens, style).sigmoid().sum(2, keepdim=True)

    def contours(self, frames: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        """Pitch in hertz, near 0 where there is no voicing, and log energy."""
        x = self.frame_lstm(frames, style)
        return self.pitch(x, style), self.energy(x, style)
