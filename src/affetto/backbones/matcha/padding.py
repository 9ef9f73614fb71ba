"""Which frames of a batch are real.

The published model pads an utterance to a multiple of 4 frames, and those few frames reach its
group norms and its attention. They are kept here, utterance by utterance. All padding beyond them
is masked, so that a batch never changes a result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor


def padded_length(frames: int, multiple: int = 4) -> int:
    return frames + -frames % multiple


class Padding(NamedTuple):
    """A field is None where it would mask nothing."""

    speech: Tensor | None = None  # (batch, time, 1): 1 on real frames
    own: Tensor | None = None  # (batch, time, 1): true up to the utterance's own multiple of 4
    attention_bias: Tensor | None = None  # (batch, 1, 1, time)

    @classmethod
    def of(cls, lengths: Sequence[int], device: torch.device, multiple: int = 4) -> Padding:
        width = padded_length(max(lengths), multiple)
        if min(lengths) == width:
            return cls()
        time = torch.arange(width, device=device)[:, None]
        ends = torch.tensor(lengths, device=device)[:, None, None]
        own = None if padded_length(min(lengths)) == width else time < ends + -ends % 4
        return cls.of_masks((time < ends).float(), own)

    @classmethod
    def of_masks(cls, speech: Tensor, own: Tensor | None) -> Padding:
        # The published attention adds its 0/1 mask to the scores.
        bias = speech if own is None else speech.masked_fill(~own, -torch.inf)
        return cls(speech, own, bias.transpose(1, 2).unsqueeze(1).contiguous())

    def halved(self) -> Padding:
        if self.speech is None:
            return self
        return self.of_masks(self.speech[:, ::2], None if self.own is None else self.own[:, ::2])

    def clear(self, x: Tensor) -> Tensor:
        return x if self.speech is None else x * self.speech.to(x.dtype)

    def mean(self, x: Tensor) -> Tensor:
        """The mean over channels and real frames."""
        return x.mean() if self.speech is None else self.clear(x).mean() / self.speech.mean()
