"""The anchored emotion embedding that each training clip is paired with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch

from affetto.emotion.anchor import EmotionSpace


class Labelled(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def emotion(self) -> str: ...


class Directions(NamedTuple):
    space: EmotionSpace | None  # None for a system with no emotion
    embeddings: Mapping[str, np.ndarray]
    mean_share: float

    def drawn(self, clips: Sequence[Labelled]) -> np.ndarray:
        """Each clip's own embedding, or its emotion's mean."""
        if not self.space:
            return np.empty((len(clips), 0), np.float32)
        means, own = self.space.means, self.embeddings
        chosen = [
            means[c.emotion] if torch.rand(()) < self.mean_share else own[c.id] for c in clips
        ]
        return self.space.direction(np.stack(chosen))
