"""How a word is to be spoken, from the options and marks that a user gives."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from affetto.corpus.manifest import NEUTRAL
from affetto.errors import AffettoError, unknown
from affetto.voice.calibration import Calibration
from affetto.voice.reference import Reference

LIMITS = {"strength": (0, 3), "intensity": (0, 1), "rate": (0.25, 4)}
Emotion = str | Mapping[str, float]


class Manner(NamedTuple):
    speaker: str
    blend: tuple[tuple[str, float], ...] = ()  # emotions, with shares that sum to 1
    strength: float = 0
    rate: float = 1
    reference: Reference | None = None  # for a backbone that takes its style from the clip itself


class Options(NamedTuple):
    speaker: str | None = None
    emotion: Emotion = NEUTRAL
    strength: float | None = None
    rate: float = 1
    reference: Reference | None = None
    intensity: float | None = None

    def under(self, marks: Mapping[str, Any]) -> Options:
        return self._replace(**{**marks, "rate": self.rate * marks.get("rate", 1)})

    def manner(
        self, speakers: Sequence[str], active: Sequence[str], calibration: Calibration | None
    ) -> Manner:
        """`active` are the emotions that a strength acts on."""
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if (value is not None or name == "rate") and not (
                isinstance(value, Real)
                and not isinstance(value, bool)
                and low <= float(value) <= high
            ):
                raise AffettoError(f"The {name} is {value!r}. Give a number from {low} to {high}.")
        if self.strength is not None and self.intensity is not None:
            raise AffettoError("Give a strength or an intensity, and not both.")
        speaker = speakers[0] if self.speaker is None else named("speaker", self.speaker, speakers)
        shares = _shares(self.emotion, list(dict.fromkeys([NEUTRAL, *active])))
        strength = 1.0 if self.strength is None else float(self.strength)
        if self.reference:
            if shares != {NEUTRAL: 1} or self.intensity is not None:
                raise AffettoError(
                    "A reference clip has its own emotion and intensity. Give one or the other."
                )
            if self.reference.emotions is None:
                return Manner(speaker, (), strength, float(self.rate), self.reference)
            shares = self.reference.emotions
        amounts = {name: strength * share for name, share in shares.items() if name in active}
        if self.intensity is not None:
            if not calibration:
                raise AffettoError(
                    "This voice has no calibrated intensity. Give a strength; or set calibration "
                    "in params.yaml, and run again."
                )
            amounts = {
                e: share * calibration.strength(e, self.intensity) for e, share in amounts.items()
            }
        total = sum(amounts.values())
        blend = tuple((name, amount / total) for name, amount in sorted(amounts.items()) if amount)
        return Manner(speaker, blend, total, float(self.rate))


def _shares(emotion: Emotion, known: Sequence[str]) -> dict[str, float]:
    """From a name, from `happy:0.7,surprise:0.3`, or from a mapping."""
    given: list[tuple[Any, Any]]
    if isinstance(emotion, Mapping):
        given = list(emotion.items())
    elif str(emotion).strip().casefold() in map(str.casefold, known):  # a name may hold a comma
        given = [(emotion, 1)]
    else:
        given = [
            (name, share if colon else 1)
            for name, colon, share in (p.partition(":") for p in str(emotion).split(","))
        ]
    names = [named("emotion", name, known) for name, _ in given]
    try:
        weights = [float(share) for _, share in given]
    except TypeError, ValueError:
        weights = []
    if not (
        0 < sum(weights) < float("inf") and min(weights) >= 0 and len(set(names)) == len(names)
    ):
        raise AffettoError(
            f"The blend is {emotion!r}. Name each emotion once, as in happy:0.7,sad:0.3."
        )
    return {name: weight / sum(weights) for name, weight in zip(names, weights, strict=True)}


def named(kind: str, name: str, known: Sequence[str]) -> str:
    """The known name that the user means, in whatever letter case."""
    folded = {choice.casefold(): choice for choice in known}
    if name not in known and str(name).strip().casefold() not in folded:
        raise unknown(kind, str(name), known)
    return name if name in known else folded[str(name).strip().casefold()]
