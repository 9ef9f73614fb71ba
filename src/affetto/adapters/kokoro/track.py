"""A residual that is linear in the anchored emotion embedding."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Cast

STYLE_PACE = 0.5  # at the rate that suits prosody, a style can fall into noise and not return


class Track(nn.Module):
    """Starts at zero. Speakers with emotional speech each learn how they differ from their mean;
    the others are given that mean, sharpened where averaging blurs one emotion into another."""

    coordinates: Tensor
    heard: Tensor

    def __init__(self, cast: Cast, size: int, pace: float = 1, sharpened: int = 0) -> None:
        """`pace` scales the residual, and so the rate at which it is learnt. Only its last
        `sharpened` values are sharpened: a level, such as the median pitch, averages truly."""
        super().__init__()
        self.pace, self.levels = pace, size - sharpened
        # The means are far from orthogonal. In their own basis, each is learnt in tens of steps.
        self.register_buffer("coordinates", torch.from_numpy(np.linalg.pinv(cast.directions)))
        self.register_buffer("heard", torch.tensor(cast.heard, dtype=torch.float32)[:, None, None])
        self.shared = nn.Parameter(torch.zeros(len(cast.directions), size))
        self.own = nn.Parameter(torch.zeros(len(cast.heard), len(cast.directions), size))

    def forward(self, speaker: int, control: Control) -> Tensor:
        """(1, time, size)"""
        with torch.autocast(self.shared.device.type, enabled=False):
            mean = (self.heard * self.own).sum(0) / self.heard.sum()
            # Adam's steps grow as gradients get rarer. Unscaled, one clip would throw a row off.
            damping = (self.heard.sum() - 1).clamp_min(1).rsqrt()
            rows = self.shared + self.heard[speaker] * damping * (self.own[speaker] - mean)
            blend = control.direction @ self.coordinates
            # Were it to grow past a strength of 1, the sound would turn rough and lose words.
            sharpness = self.pace * (1 - self.heard[speaker]) * control.strength.clamp_max(1)
            residual = self.pace * control.strength * (blend @ rows)
            return residual + sharpness * (blend @ self._contrasts())

    def _contrasts(self) -> Tensor:
        """What sets each emotion apart from the others. One speaker's have not been blurred."""
        contrasts = (self.shared - self.shared.mean(0))[:, self.levels :]
        return (1 - 1 / self.heard.sum()) * F.pad(contrasts, (self.levels, 0))
