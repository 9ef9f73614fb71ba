"""The neutral anchor, and each emotion's mean embedding."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affetto.corpus.manifest import NEUTRAL, Utterance
from affetto.errors import AffettoError
from affetto.files import read_json, write_json
from affetto.schema import RESTORE_RESULT


class EmotionSpace(NamedTuple):
    means: dict[str, np.ndarray]  # the neutral one is the anchor (Eq. 10)
    gain: float = 1.0
    anchored: bool = True

    @classmethod
    def fit(cls, clips: Sequence[Utterance], embeddings: Mapping[str, np.ndarray]) -> EmotionSpace:
        emotions = sorted({clip.emotion for clip in clips})
        if NEUTRAL not in emotions or len(emotions) < 2:
            raise AffettoError(
                f"Emotion control needs neutral clips and at least one other emotion, but the training "
                f"split has only: {', '.join(emotions)}. Add some, or remove the systems with adapters."
            )
        counts, totals = (
            Counter(clip.emotion for clip in clips),
            dict.fromkeys(emotions, np.zeros(1)),
        )
        for clip in clips:
            totals[clip.emotion] = totals[clip.emotion] + embeddings[clip.id]
        return cls({e: (total / counts[e]).astype("float32") for e, total in totals.items()})

    @classmethod
    def load(cls, path: Path) -> EmotionSpace:
        try:
            stored = read_json(path)
            means = {e: np.array(mean, "float32") for e, mean in stored["means"].items()}
            space = cls(**stored | {"means": means})
            if not np.isfinite(space.direction(np.stack(list(means.values())))).all():
                raise ValueError("it holds values that are not finite")
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise AffettoError(
                f"{path} is missing or damaged ({error}). {RESTORE_RESULT}"
            ) from error
        return space

    def save(self, path: Path) -> None:
        write_json(path, self._asdict() | {"means": {e: m.tolist() for e, m in self.means.items()}})

    @property
    def channels(self) -> int:
        return len(self.means[NEUTRAL])

    @property
    def directions(self) -> dict[str, np.ndarray]:
        return {e: self.direction(mean) for e, mean in self.means.items() if e != NEUTRAL}

    def direction(self, embeddings: np.ndarray) -> np.ndarray:
        return self.gain * (
            embeddings - self.means[NEUTRAL] if self.anchored else embeddings
        )  # Eq. 11
