"""A test's listeners and comments as text for the researcher's terminal."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from affetto.listening.ratings import Responses
from affetto.listening.screening import screen_listeners


def format_listeners(responses: Responses) -> str:
    excluded = screen_listeners(responses)
    rating_counts = Counter(rating.listener for rating in responses.ratings)
    rows = [
        (pseudonym, worker, str(rating_counts[pseudonym]), code, excluded.get(pseudonym, ""))
        for pseudonym, _, worker, code in responses.listeners
    ]
    return _format_table(["listener", "worker", "ratings", "code", "excluded"], rows)


def format_comments(responses: Responses) -> str:
    """List each comment once, with the systems that were rated beside it."""
    systems: dict[tuple[str, str, str], dict[str, None]] = {}
    for rating in responses.ratings:
        if rating.comment:
            names = systems.setdefault((rating.listener, rating.clip, rating.comment), {})
            names |= dict.fromkeys(filter(None, [rating.system, rating.against]))
    rows = [
        (listener, clip, ", ".join(names), comment)
        for (listener, clip, comment), names in systems.items()
    ]
    return _format_table(["listener", "clip", "systems", "comment"], rows)


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # Listeners wrote some of this text, so it must not reach the terminal as control sequences.
    printable_rows = [
        ["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows
    ]
    table = tabulate(printable_rows, header, disable_numparse=bool(printable_rows))
    encoding = sys.stdout.encoding or "utf-8"
    return table.encode(encoding, "backslashreplace").decode(encoding)
