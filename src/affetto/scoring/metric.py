"""What a metric does. Hearing is apart from scoring, so that the same audio is heard once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from affetto.audio.waveform import Speech
from affetto.scoring.clips import Spoken


class Metric(ABC):
    @abstractmethod
    def hear(self, batch: Sequence[Speech]) -> Sequence[Any]:
        """An observation of each clip, which must not depend on the others."""

    @abstractmethod
    def score(self, observation: Any, clip: Spoken) -> dict[str, float | str]:
        """Numbers are averaged over clips, `NAME` by `NAME_weight` if given. Text is only kept."""

    @abstractmethod
    def failure(self, clip: Spoken) -> dict[str, float | str]:
        """The scores of silence, in which a model could hear anything."""


def cosine(a: np.ndarray, b: np.ndarray) -> float:
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))
