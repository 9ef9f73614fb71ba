"""What a judge of emotion does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affetto.audio.waveform import Speech
from affetto.corpus.splits import JUDGE_CLIPS, SHARES
from affetto.scoring.settings import JudgeSettings

Labelled = tuple[Speech, str]  # a clip and its emotion


class Course(NamedTuple):
    """All that a judge learns from. Each clip can be read once."""

    lessons: Iterable[Labelled]
    validation: Iterable[Labelled]
    scratch: Path
    train: Callable[[Any], None]  # runs a task of the training loop
    precision: str


class Judge(ABC):
    @abstractmethod
    def __init__(self, folder: Path, settings: JudgeSettings) -> None:
        """Open what `fit` wrote."""

    @staticmethod
    @abstractmethod
    def fit(course: Course, folder: Path, settings: JudgeSettings) -> None: ...

    @abstractmethod
    def probabilities(self, speech: Speech) -> dict[str, float]:
        """Of each emotion that it learnt."""

    def heard(self, speech: Speech) -> tuple[np.ndarray, dict[str, float]]:
        """An embedding, with the probabilities. It is the logits, less their mean."""
        odds = self.probabilities(speech)
        logs = np.log(np.clip([*odds.values()], 1e-30, 1))
        return logs - logs.mean(), odds


def leave_absent(folder: Path) -> None:
    (folder / "absent.txt").write_text(
        "Emotion is not scored: a judge needs clips that no system trains on, and there are too few "
        f"to spare. It takes {int(JUDGE_CLIPS / SHARES['judge'])} of each emotion, and two emotions."
    )


def why_absent(folder: Path) -> str | None:
    return (folder / "absent.txt").read_text() if (folder / "absent.txt").exists() else None
