"""Listeners whose ratings are left out, each with the reason."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from affetto.listening.ratings import Rating, Responses
from affetto.listening.settings import REFERENCE, Design

HIDDEN_SCORE, HIDDEN_SHARE = 90, 0.15  # ITU-R BS.1534-3, 4.1.2
FEWEST_ALIKE = 10


def screen_listeners(responses: Responses) -> dict[str, str]:
    """Return the reason for excluding each listener who is excluded, by pseudonym."""
    ratings = defaultdict(list)
    for rating in responses.ratings:
        ratings[rating.listener].append(rating)
    reasons = {
        listener.pseudonym: listener.fault
        or _find_exclusion_reason(ratings[listener.pseudonym], responses.card.design)
        for listener in responses.listeners
    }
    return {pseudonym: reason for pseudonym, reason in reasons.items() if reason}


def _find_exclusion_reason(ratings: Sequence[Rating], design: Design) -> str:
    """Each reason must match `pseudonyms.KNOWN_REASONS` to survive an export and import."""
    if not ratings:
        return "gave no answers"
    if design == "mushra":
        scores = [rating.value for rating in ratings if rating.system == REFERENCE]
        miss_count = sum(score < HIDDEN_SCORE for score in scores)
        if miss_count > HIDDEN_SHARE * len(scores):
            return (
                f"rated the hidden reference under {HIDDEN_SCORE} in {miss_count} of "
                f"{len(scores)} trials"
            )
    answers = {rating.choice if design == "identify" else rating.value for rating in ratings}
    is_constant = len(answers) == 1
    if design == "cmos":
        agreements = _compare_repeats(ratings)
        if sum(agreements) < len(agreements) / 2:
            return f"agreed with {sum(agreements)} of {len(agreements)} swapped repeats"
        # Values are relative to the candidate, so a constant other than 0 is a consistent
        # preference. Always choosing one such button fails the swapped repeats instead.
        is_constant = answers == {0}
    if is_constant and len(ratings) >= FEWEST_ALIKE:
        return "gave one answer to everything"
    return ""


def _compare_repeats(ratings: Sequence[Rating]) -> list[bool]:
    """Return, for each repeated comparison, whether it has the sign of the first."""
    keyed_ratings = [
        ((rating.clip, rating.emotion, rating.system, rating.against, rating.question), rating)
        for rating in ratings
    ]
    first = {key: np.sign(rating.value) for key, rating in keyed_ratings if not rating.repeat}
    return [
        bool(first[key] == np.sign(rating.value))
        for key, rating in keyed_ratings
        if rating.repeat and key in first
    ]
