"""How near a clip's emotion embedding is to the training mean of the intended emotion."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from affetto.audio.waveform import Speech
from affetto.corpus.manifest import NEUTRAL
from affetto.emotion.anchor import EmotionSpace
from affetto.emotion.settings import EmbedderSettings
from affetto.registry import EMBEDDERS
from affetto.scoring.clips import Spoken
from affetto.scoring.metric import Metric, cosine


class EmotionCosine(Metric):
    def __init__(self, anchor: Path, embedder: EmbedderSettings, relative: bool) -> None:
        self.space, self.relative = EmotionSpace.load(anchor / "emotions.json"), relative
        self.embed = EMBEDDERS.load(embedder.name)(embedder)

    def hear(self, batch: Sequence[Speech]) -> list[np.ndarray]:
        return [self.embed(speech) for speech in batch]

    def score(self, observation: np.ndarray, clip: Spoken) -> dict[str, float | str]:
        if clip.emotion == NEUTRAL:
            return {}
        pair = np.stack([observation, self.space.means[clip.emotion]])
        return {"emotion_cosine": cosine(*(self.space.direction(pair) if self.relative else pair))}

    def failure(self, clip: Spoken) -> dict[str, float | str]:
        return {} if clip.emotion == NEUTRAL else {"emotion_cosine": -1.0}
