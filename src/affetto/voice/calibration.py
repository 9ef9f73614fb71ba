"""What a voice has measured of itself: how its emotions grow, and how to hear them in a clip."""

import math
from pathlib import Path

import numpy as np

from affetto.emotion.reader import Reader
from affetto.emotion.settings import EmbedderSettings
from affetto.schema import Settings

CALIBRATION, EAR = "calibration.json", "ear.json"
HEADROOM = 0.5  # above a strength of 1, which a reference clip can approach


class Step(Settings):
    strength: float
    emotion: float  # how much of it is heard; the training clips' mean is 1
    wer: float
    speaker_similarity: float


class Range(Settings):
    steps: list[Step]  # from a strength of 0
    usable: int  # how many of them
    limit: str  # what ends it


class Calibration(Settings):
    ranges: dict[str, Range]

    def strength(self, emotion: str, intensity: float) -> float:
        """The one at which the emotion has grown by this share of all that it can."""
        own = self.ranges[emotion]
        strengths, grown = np.array([(s.strength, s.emotion) for s in own.steps[: own.usable]]).T
        if not (np.diff(grown) > 0).all():
            return float(intensity * strengths[-1])
        return float(np.interp(grown[0] + intensity * (grown[-1] - grown[0]), grown, strengths))


class Ear(Settings):
    embedder: EmbedderSettings
    reader: Reader

    def hear(self, embedding: np.ndarray) -> dict[str, float]:
        """The strength of each emotion. Their sum is limited softly, so that stronger stays stronger."""
        blend = self.reader.blend(embedding)
        strength = max(0, self.reader.strength(embedding, blend))
        limited = min(strength, 1) + HEADROOM * math.tanh(max(strength - 1, 0) / HEADROOM)
        return {name: limited * share for name, share in blend.items()}


def read_calibration(folder: Path) -> Calibration | None:
    return Calibration.read(folder / CALIBRATION) if (folder / CALIBRATION).exists() else None
