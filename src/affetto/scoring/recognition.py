"""Word error rate, by Whisper. Both texts go through Whisper's English normaliser."""

from collections.abc import Sequence

import jiwer

from affetto.audio.waveform import Speech
from affetto.scoring.clips import Spoken
from affetto.scoring.metric import Metric
from affetto.scoring.whisper import Recogniser


class WordErrors(Metric):
    def __init__(self, model: str, thinning: int | None = None) -> None:
        self.recogniser = Recogniser(model, thinning)

    def hear(self, batch: Sequence[Speech]) -> list[str]:
        return self.recogniser(batch)

    def score(self, observation: str, clip: Spoken) -> dict[str, float | str]:
        errors, words = self._counts(observation, clip.text)
        return {"wer": errors / words, "wer_weight": float(words), "heard": observation}

    def failure(self, clip: Spoken) -> dict[str, float | str]:
        return self.score("", clip)

    def rate(self, heard: Sequence[str], texts: Sequence[str]) -> float:
        """Over all their words."""
        errors, words = zip(*map(self._counts, heard, texts, strict=True), strict=True)
        return sum(errors) / sum(words)

    def _counts(self, heard: str, text: str) -> tuple[int, int]:
        text, heard = map(self.recogniser.processor.tokenizer.normalize, (text, heard))
        edits = jiwer.process_words(text, heard)
        return edits.substitutions + edits.deletions + edits.insertions, max(1, len(text.split()))
