"""From a track's weights and a phrase's cues to a contour."""

import torch
from torch import Tensor

from affetto.adapters.kokoro.cues import Cues
from affetto.backbones.styletts2.blocks import stretched

RANGE = 0.8  # for weights of length 1: about what they give a short phrase unscaled
MOST_GAIN = 2


def weighted(cues: Cues, track: Tensor) -> Tensor:
    return (cues.values * stretched(track, cues.values.shape[1])).sum(2, keepdim=True)


def sung(cues: Cues, track: Tensor) -> Tensor:
    """The first weight is the median, and the others' length sets the range, in any sentence.

    Merely weighted, a tune that was learnt from short phrases would sag and narrow in long ones.
    """
    level, weights, instants = track[..., :1], track[..., 1:], cues.values.shape[1]
    shapes = (weights @ cues.values[..., 1:].mT).where(cues.voiced, torch.inf).sort(2).values
    low, median, high = (_quantile(shapes, cues.voiced.sum(), at) for at in (0.05, 0.5, 0.95))
    wanted = RANGE * weights.norm(dim=2, keepdim=True)
    found = (high - low).maximum(wanted / MOST_GAIN)
    gain = wanted.where(wanted > 0, 1) / found.where(wanted > 0, 1)
    offset = level - gain * (level + median)
    return stretched(gain, instants) * weighted(cues, track) + stretched(offset, instants)


def _quantile(ordered: Tensor, count: Tensor, share: float) -> Tensor:
    """Of the first `count` values. A few are averaged, since one alone gives a noisy gradient."""
    ranks = torch.arange(ordered.shape[2], device=ordered.device)
    near = ((ranks + 0.5 - share * count).abs() <= 0.03 * count + 0.5) & (ranks < count)
    return ordered.where(near, 0).sum(2, keepdim=True) / near.sum().clamp_min(1)
