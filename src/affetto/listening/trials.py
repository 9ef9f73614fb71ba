"""What one listener is played and asked, and in what order."""

import random
from itertools import product
from typing import NamedTuple

from affetto.listening.settings import PLAIN, REFERENCE, Card

REPEATS = 10  # comparisons that come again with A and B swapped, at most


class Question(NamedTuple):
    name: str
    text: str
    choices: dict[str, str]  # each value's label


class Trial(NamedTuple):
    item: int
    systems: list[str]  # in the order of the page
    repeat: bool = False


class Player(NamedTuple):
    label: str
    questions: list[Question]


def trials_for(card: Card, listener: int) -> list[Trial]:
    """Listeners are counted from 0."""
    turn, block = divmod(listener, card.blocks)
    size, chance = len(card.items) // card.blocks, random.Random(listener)
    items, (first, *others) = range(block * size, (block + 1) * size), card.systems
    match card.design:
        case "mos":
            trials = [Trial(item, [PLAIN, name]) for item, name in product(items, card.systems)]
        case "identify":
            trials = [
                Trial(item, [name]) for item, name in product(items, [*card.systems, REFERENCE])
            ]
        case "intensity":
            trials = [
                Trial(n, [REFERENCE, *chance.sample(card.systems, len(card.systems))])
                for n in items
            ]
        case _:  # the candidate is A for every other item, and for every other listener
            trials = [
                Trial(n, [first, name][:: (-1) ** (n + turn)]) for n, name in product(items, others)
            ]
    chance.shuffle(trials)
    if card.design == "cmos":  # of the earliest, so that they are least remembered
        trials += [Trial(t.item, t.systems[::-1], True) for t in trials[:REPEATS]]
    return trials


def players(card: Card, trial: Trial) -> list[Player]:
    emotion = card.items[trial.item].emotion
    quality = _scale("Bad", "Poor", "Fair", "Good", "Excellent")
    match card.design:
        case "mos":
            questions = [
                Question("naturalness", "How natural is it?", quality),
                Question("similarity", "How like the speaker above is the voice?", quality),
                Question("emotion", f"How well does it convey the emotion “{emotion}”?", quality),
            ]
            return [Player("The speaker", []), Player("The clip to rate", questions)]
        case "identify":
            choices = {name: name for name in card.emotions}
            return [Player("The clip", [Question("accuracy", "Which emotion is it?", choices)])]
        case "intensity":
            scale = _scale("Not at all", "Slightly", "Fairly", "Very", "Extremely")
            asked = [Question("intensity", f"How strong is the emotion “{emotion}”?", scale)]
            return [
                Player(f"Clip {n}" if n else "Reference", asked) for n in range(len(trial.systems))
            ]
    degrees = (
        "Much worse",
        "Worse",
        "Slightly worse",
        "The same",
        "Slightly better",
        "Better",
        "Much better",
    )
    text = f"Beside A, how well does B express the emotion “{emotion}”?"
    return [
        Player("A", []),
        Player("B", [Question("preference", text, _scale(*degrees, start=-3))]),
    ]


def _scale(*labels: str, start: int = 1) -> dict[str, str]:
    return {str(value): label for value, label in enumerate(labels, start)}
