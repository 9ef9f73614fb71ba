"""Which emotions an embedding holds, and how strongly, whoever speaks and whatever they say."""

from collections.abc import Sequence

import numpy as np

from affetto.corpus.manifest import NEUTRAL
from affetto.schema import Settings


class Reader(Settings):
    """The mean of an emotion's training clips reads as 1 of it, and 0 of the others."""

    emotions: list[str]
    anchor: list[float]
    kinds: list[list[float]]  # (emotions, channels): tells them apart
    gauges: list[list[float]]  # (emotions, channels): tells each from neutral speech
    overlaps: list[list[float]]  # what each gauge makes of each emotion's mean

    @classmethod
    def fit(cls, embeddings: np.ndarray, labels: Sequence[str], speakers: Sequence[str]) -> Reader:
        """Two generalised least squares. The kinds discount all ways in which clips of one emotion
        differ. Strength is one such way, so the gauges discount only how neutral clips do."""
        from sklearn.covariance import ledoit_wolf

        own, who = np.array(labels), np.array(speakers)
        emotions = sorted(set(labels) - {NEUTRAL})
        means = {name: embeddings[own == name].mean(0) for name in emotions}
        # Speakers who recorded only neutral speech would otherwise pass for the lack of emotion.
        means[NEUTRAL] = embeddings[(own == NEUTRAL) & np.isin(who, who[own != NEUTRAL])].mean(0)
        spread = ledoit_wolf(embeddings - [means[name] for name in labels], assume_centered=True)[0]
        floor = 1e-3 * (spread.diagonal().mean() or 1) * np.eye(len(spread))  # for very few clips
        neutral = ledoit_wolf(embeddings[own == NEUTRAL])[0] + floor
        directions = np.array([means[name] - means[NEUTRAL] for name in emotions])
        whitened, gauges = (
            directions @ np.linalg.pinv(s, hermitian=True) for s in (spread, neutral)
        )
        return cls(
            emotions=emotions,
            anchor=means[NEUTRAL].tolist(),
            kinds=(np.linalg.pinv(whitened @ directions.T) @ whitened).tolist(),
            gauges=gauges.tolist(),
            overlaps=(gauges @ directions.T).tolist(),
        )

    def blend(self, embedding: np.ndarray) -> dict[str, float]:
        """Shares that sum to 1. They are squared, since the small ones are mostly noise."""
        shares = np.dot(self.kinds, embedding - self.anchor).clip(1e-9) ** 2
        return dict(zip(self.emotions, (shares / shares.sum()).tolist(), strict=True))

    def strength(self, embedding: np.ndarray, blend: dict[str, float]) -> float:
        shares = np.array([blend.get(name, 0) for name in self.emotions])
        return float(
            shares @ self.gauges @ (embedding - self.anchor) / (shares @ self.overlaps @ shares)
        )
