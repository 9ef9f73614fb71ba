"""What the pitch and energy tracks know of each instant of a phrase."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from affetto.backbones.styletts2.settings import VOICED_HZ
from affetto.text.kokoro import STRESS

PLACES = 6  # bumps along the phrase
AROUND_BEAT = -1, 0, 1, 2  # bumps, in tokens from a beat
BEFORE_END = 0, 1  # bumps, in tokens from the end of voicing
CUES = 4 + PLACES + 2 * len(AROUND_BEAT) + len(BEFORE_END)
WIDEST = 0.5  # in log pitch; beyond it lie the slides into and out of voicing


class Cues(NamedTuple):
    values: Tensor  # (1, instants, CUES): 1; how high and loud it is for this phrase; and where
    voiced: Tensor  # (instants,)


def contour_cues(tokens: Tensor, durations: Tensor, pitch: Tensor, energy: Tensor) -> Cues:
    log_pitch = pitch.clamp_min(VOICED_HZ).log()
    height = log_pitch - log_pitch.where(pitch > VOICED_HZ, torch.nan).nanmedian().nan_to_num()
    steady = (height.abs() < WIDEST).float()
    # Smoothed, or the flick of pitch after a consonant would grow with the tune.
    height = _smoothed(height * steady) / (_smoothed(steady) + 0.1)
    loudness = ((energy - energy.max()) / 8).clamp_min(-0.5)
    voiced = (steady * (loudness > -0.5)).flatten() > 0
    places = _places(tokens.cpu(), durations.float(), voiced.cpu()).to(pitch)
    cues = torch.cat([4 * height, loudness, places[None]], dim=2)
    # Centred, so that the first cue alone sets the mean, whatever the sentence.
    means = (cues * steady).sum(1, keepdim=True) / steady.sum().clamp_min(1)
    return Cues(torch.cat([torch.ones_like(pitch), cues - means], dim=2), voiced)


@torch.autocast("cpu", enabled=False)
def _places(tokens: Tensor, durations: Tensor, voiced: Tensor) -> Tensor:
    """Bumps on every accent, around the beats, before the end, and evenly spread."""
    instants, token = torch.arange(voiced.shape[0])[:, None] / 2, durations[1:-1].mean()
    stressed, middle = tokens == STRESS, torch.arange(tokens.shape[0]) == tokens.shape[0] // 2
    marks = (stressed | (middle & (stressed.sum() == 0))).nonzero()[:, 0]
    # A vowel is heard at about the time of its stress mark, which is the token before it.
    widths = (durations[marks] + durations[marks + 1]) / 3
    peaks = (durations.cumsum(0) - durations)[marks] + widths / 2
    accents = _bump((instants - peaks) / widths).sum(1, keepdim=True) / 2
    end = (instants[:, 0] * voiced).max()
    ending = _bump(((end - instants) / token).clamp_min(0) - torch.tensor(BEFORE_END))
    place = ((instants - durations[0]) / durations[1:-1].sum()).clamp(0, 1)
    even = _bump((PLACES - 1) * place - torch.arange(PLACES))
    beats = _beats(instants / token, peaks / token)
    return torch.cat([accents, beats, ending, even / even.sum(1, keepdim=True)], dim=1)


def _beats(times: Tensor, accents: Tensor) -> Tensor:
    """Every other accent is a beat, so that a long sentence is as lively as a short one. Their
    shape passes from the first one's to the last one's."""
    order, last = torch.arange(accents.shape[0] // 2 + 1).double(), accents.shape[0] - 1
    lateness = (order + 0.5 * (order[-1] == 0)) / order[-1].clamp_min(1)
    beats, lateness = accents[(lateness * last).round().long()], lateness.float()
    bumps = _bump((times - beats)[:, None] - torch.tensor(AROUND_BEAT)[:, None])
    overlap = bumps.sum((1, 2), keepdim=True) / math.sqrt(math.pi)
    bumps = bumps / overlap.clamp_min(1)
    return torch.cat([bumps @ (1 - lateness), bumps @ lateness], dim=1)


def _bump(distance: Tensor) -> Tensor:
    return (-distance.square()).exp()


def _smoothed(values: Tensor) -> Tensor:
    """Over about a syllable."""
    return F.avg_pool1d(values.mT, 13, 1, 6).mT
