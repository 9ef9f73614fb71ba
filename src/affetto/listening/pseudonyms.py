"""Removing whatever could identify a listener, before ratings leave the test's directory."""

import re

from affetto.listening.ratings import ListenerRecord, Responses

# An imported table can hold any text as a reason, so only Affetto's own reasons are passed on.
KNOWN_REASONS = re.compile(
    r"|did not finish|rejected on MTurk|gave no answers|gave one answer to everything"
    r"|agreed with \d+ of \d+ swapped repeats"
    r"|rated the hidden reference under \d+ in \d+ of \d+ trials"
)
OTHER_REASON = "excluded in the imported table"


def pseudonymise_responses(responses: Responses) -> Responses:
    """Return `responses` without ids, completion codes, comments or other free text."""
    listeners = [
        ListenerRecord(
            listener.pseudonym,
            fault=listener.fault if KNOWN_REASONS.fullmatch(listener.fault) else OTHER_REASON,
        )
        for listener in responses.listeners
    ]
    # An imported identification may have been typed by the listener. Numbering the distinct
    # answers keeps the screening for constant answers unchanged.
    emotions = {"", "neutral", *responses.card.emotions}
    emotions |= {rating.emotion for rating in responses.ratings}
    other_choices = dict.fromkeys(r.choice for r in responses.ratings if r.choice not in emotions)
    labels = {choice: f"other {number}" for number, choice in enumerate(other_choices, 1)}
    ratings = [
        rating._replace(comment="", choice=labels.get(rating.choice, rating.choice))
        for rating in responses.ratings
    ]
    return Responses(responses.card, listeners, ratings)
