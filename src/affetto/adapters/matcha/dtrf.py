"""DTRF's two residual tracks. Equation numbers are the paper's."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.matcha.adapter import Adapter
from affetto.adapters.settings import Additions
from affetto.backbones.layers import Conv, zero_conv
from affetto.backbones.matcha.model import Encoding, Matcha
from affetto.backbones.matcha.padding import Padding

DURATION_CHANNELS = 256


class EmoControlNet(nn.Module):
    def __init__(self, backbone: Matcha, emotion_channels: int) -> None:
        super().__init__()
        channels = backbone.config.architecture.decoder_channels
        self.emotion = nn.Sequential(
            nn.Linear(emotion_channels, 4 * channels),
            nn.SiLU(),
            nn.Linear(4 * channels, 4 * channels),
        )
        self.descent = deepcopy(backbone.decoder.descent).requires_grad_()
        self.heads = nn.ModuleList(zero_conv(channels, channels) for _ in range(3))

    def forward(self, x: Tensor, time: Tensor, padding: Padding, direction: Tensor) -> list[Tensor]:
        features = self.descent(x, time + self.emotion(direction), padding)  # Eqs. 3 and 4
        return [head(feature) for head, feature in zip(self.heads, features, strict=True)]


class DurationAdapter(nn.Module):
    def __init__(self, bands: int, emotion_channels: int) -> None:
        super().__init__()
        self.first = Conv(bands + emotion_channels, DURATION_CHANNELS, 3)
        self.norm = nn.LayerNorm(DURATION_CHANNELS)
        self.second = Conv(DURATION_CHANNELS, DURATION_CHANNELS, 3)
        self.head = zero_conv(DURATION_CHANNELS, 1)

    def forward(self, prior: Tensor, mask: Tensor, direction: Tensor) -> Tensor:
        x = torch.cat([prior, direction.expand(-1, prior.shape[1], -1)], dim=2)  # Eq. 12
        x = self.norm(self.first(x * mask).relu())
        return self.head(self.second(x * mask).relu()) * mask


class DurationTrack(Adapter):
    def __init__(self, backbone: Matcha, additions: Additions, emotion_channels: int) -> None:
        super().__init__(backbone, additions, emotion_channels)
        self.duration = DurationAdapter(backbone.config.mel.bands, emotion_channels)

    def log_durations(self, encoding: Encoding, control: Control) -> Tensor:
        residual = self.duration(encoding.prior, encoding.mask, control.direction)
        return control.strength * residual  # Eq. 7


class AcousticTrack(Adapter):
    def __init__(self, backbone: Matcha, additions: Additions, emotion_channels: int) -> None:
        super().__init__(backbone, additions, emotion_channels)
        self.acoustic = EmoControlNet(backbone, emotion_channels)

    def decoder_features(
        self, x: Tensor, time: Tensor, padding: Padding, frames: Control
    ) -> list[Tensor]:
        fine, coarse, middle = self.acoustic(x, time, padding, frames.direction)
        strength = frames.strength.to(fine.dtype)
        return [strength * fine, strength[:, ::2] * coarse, strength[:, ::2] * middle]  # Eq. 9


class Dtrf(DurationTrack, AcousticTrack):
    """Each alone is one of the paper's ablations."""
