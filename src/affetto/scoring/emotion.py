"""Whether the judge names the intended emotion, and whether one that hears only prosody does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from affetto.audio.waveform import Speech
from affetto.corpus.manifest import NEUTRAL
from affetto.registry import JUDGES
from affetto.scoring.clips import Spoken
from affetto.scoring.judges.classifier import Classifier
from affetto.scoring.judges.prosody import per_letter, pitch_cues
from affetto.scoring.metric import Metric
from affetto.scoring.settings import JudgeSettings

Observation = tuple[dict[str, float], np.ndarray]


class JudgedEmotion(Metric):
    def __init__(self, judge: Path) -> None:
        settings = JudgeSettings.read(judge / "settings.json")
        self.judge = JUDGES.load(settings.name)(judge, settings)
        self.prosody = Classifier.read(judge / "prosody.json")

    def hear(self, batch: Sequence[Speech]) -> list[Observation]:
        return [(self.judge.probabilities(speech), pitch_cues(speech)) for speech in batch]

    def score(self, observation: Observation, clip: Spoken) -> dict[str, float | str]:
        judged, cues = observation
        prosody = self.prosody.probabilities(per_letter(cues, clip.text))
        named, named_by_prosody = (max(odds, key=odds.__getitem__) for odds in (judged, prosody))
        verdicts: dict[str, float | str] = {"judged": named, "judged_by_prosody": named_by_prosody}
        if clip.emotion == NEUTRAL:
            return verdicts
        return verdicts | {
            "emotion_uar": float(named == clip.emotion),
            "emotion_confidence": judged[clip.emotion],
            "emotion_uar_prosody": float(named_by_prosody == clip.emotion),
        }

    def failure(self, clip: Spoken) -> dict[str, float | str]:
        missed = ("emotion_uar", "emotion_confidence", "emotion_uar_prosody") * (
            clip.emotion != NEUTRAL
        )
        return {"judged": "silent", "judged_by_prosody": "silent", **dict.fromkeys(missed, 0.0)}
