"""The error that users see: one message with the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class AffettoError(ValueError):
    """A fault in the input or the surroundings, as opposed to a bug."""


def unknown(kind: str, name: str, known: Iterable[str]) -> AffettoError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return AffettoError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(choices)}.")
