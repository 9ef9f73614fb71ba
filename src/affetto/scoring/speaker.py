"""Likeness to the speaker's neutral training clips."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from affetto.audio.waveform import Speech
from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.corpus.recordings import Recordings
from affetto.registry import SPEAKER_ENCODERS
from affetto.scoring.clips import Spoken
from affetto.scoring.metric import Metric, cosine
from affetto.scoring.script import tested_speakers
from affetto.scoring.settings import SpeakerSettings


class SpeakerSimilarity(Metric):
    def __init__(self, features: Path, split: Path, speaker: SpeakerSettings) -> None:
        self.encoder = SPEAKER_ENCODERS.load(speaker.name)(speaker.model)
        self.recordings, self.count = Recordings(features), speaker.references
        self.neutral = [clip for clip in read_manifest(split, "train") if clip.emotion == NEUTRAL]
        self.speakers = tested_speakers(read_manifest(split))
        self.reference = cache(self._reference)

    def hear(self, batch: Sequence[Speech]) -> list[np.ndarray]:
        return [self.encoder(speech) for speech in batch]

    def score(self, observation: np.ndarray, clip: Spoken) -> dict[str, float | str]:
        likeness = {
            s: cosine(observation, self.reference(s)) for s in {clip.speaker, *self.speakers}
        }
        scores: dict[str, float | str] = {"speaker_similarity": likeness[clip.speaker]}
        if len(likeness) > 1:
            scores["speaker_match"] = float(likeness[clip.speaker] == max(likeness.values()))
        return scores

    def failure(self, clip: Spoken) -> dict[str, float | str]:
        return {
            "speaker_similarity": -1.0,
            **({"speaker_match": 0.0} if len(self.speakers) > 1 else {}),
        }

    def _reference(self, speaker: str) -> np.ndarray:
        clips = [clip for clip in self.neutral if clip.speaker == speaker][: self.count]
        return np.mean(self.hear([self.recordings[clip.id] for clip in clips]), axis=0)
