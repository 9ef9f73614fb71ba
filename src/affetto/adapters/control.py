"""The dial that every adapter is given."""

from typing import NamedTuple

from torch import Tensor


class Control(NamedTuple):
    """Per token or per frame. A time axis of length 1 holds for the whole utterance."""

    direction: Tensor  # (batch, time, channels): an emotion embedding minus the neutral anchor
    strength: Tensor  # (batch, time, 1): α
