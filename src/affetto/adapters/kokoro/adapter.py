"""What an adapter may add at Kokoro's injection points, for one utterance."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.backbones.styletts2.kokoro import Text


class Cast(NamedTuple):
    """Who and what a system's adapters learn from."""

    directions: np.ndarray  # (emotions, channels): each one's mean embedding, less the anchor
    heard: list[bool]  # for each speaker, whether there is emotional speech of theirs


class Prosody(NamedTuple):
    """The frozen predictor's, before any track."""

    expected: Tensor  # (1, tokens, 1): its own durations, not rounded
    durations: Tensor  # on the CPU: the whole frames that the contours are for
    pitch: Tensor
    energy: Tensor


class Adapter(nn.Module):
    """Each method gives a residual, already scaled by α, or 0 where the adapter adds nothing."""

    def prosodic_style(self, speaker: int, tokens: Control) -> Tensor | int:
        return 0

    def acoustic_style(self, speaker: int, frames: Control) -> Tensor | int:
        return 0

    def log_durations(self, text: Text, speaker: int, tokens: Control) -> Tensor | int:
        return 0

    def phone_states(self, text: Text, durations: Tensor, frames: Control) -> Tensor | int:
        return 0

    def contours(self, text: Text, prosody: Prosody, speaker: int, frames: Control) -> Tensor | int:
        """For log pitch and log energy, side by side."""
        return 0
