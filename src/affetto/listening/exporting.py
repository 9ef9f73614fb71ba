"""Writing a test's ratings as a CSV file that `importing` reads back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from affetto.errors import AffettoError
from affetto.git import exclude_from_git, run_git
from affetto.listening.pseudonyms import pseudonymise_responses
from affetto.listening.ratings import Responses
from affetto.listening.screening import screen_listeners
from affetto.overwriting import check_replaceable, record_output
from affetto.places import home
from affetto.spreadsheets import FORMULA_STARTS, write_csv

COLUMNS = (
    *("listener", "clip", "system", "question", "value", "emotion", "against", "choice", "repeat"),
    *("audio", "excluded", "design", "baseline"),
)
PRIVATE_COLUMNS = "worker", "code", "comment"
ESCAPED_PREFIXES = (*FORMULA_STARTS, "'")  # escaping the apostrophe too makes it reversible


def check_export_path(
    path: Path, *, inputs: Iterable[Path], with_ids: bool, overwrite: bool
) -> None:
    """Raise `AffettoError` if an export at `path` would destroy data or publish ids."""
    resolved = path.resolve()
    if resolved.is_relative_to((home() / "listening").resolve()):
        raise AffettoError("listening/ holds the ratings themselves. Export them elsewhere.")
    check_replaceable([path], inputs=inputs, overwrite=overwrite)
    if not with_ids:
        return
    if resolved.is_relative_to((home() / "results").resolve()):
        raise AffettoError("DVC uploads results/. Write an export with --with-ids elsewhere.")
    if run_git(resolved.parent, "ls-files", "--", resolved.name):
        raise AffettoError(
            f"git tracks {path}, so the next commit would publish the ids. Choose another path."
        )


def export_ratings(responses: Responses, path: Path, *, with_ids: bool) -> None:
    """Write one row for each rating, and one for each listener who has none."""
    path = path.resolve()  # a symbolic link's target is what `check_export_path` has checked
    columns = (*COLUMNS, *PRIVATE_COLUMNS) if with_ids else COLUMNS
    if with_ids:
        path.parent.mkdir(parents=True, exist_ok=True)
        exclude_from_git(path)
    rows = _create_rows(responses if with_ids else pseudonymise_responses(responses))
    cells = [[row.get(column, "") for column in columns] for row in rows]
    write_csv(path, [columns, *cells], escaped=ESCAPED_PREFIXES)
    record_output(path)


def _create_rows(responses: Responses) -> Iterator[dict[str, object]]:
    excluded = screen_listeners(responses)
    ratings = defaultdict(list)
    for rating in responses.ratings:
        ratings[rating.listener].append(rating._asdict())
    for listener in responses.listeners:
        shared = {
            "listener": listener.pseudonym,
            "excluded": excluded.get(listener.pseudonym, ""),
            "design": responses.card.design,
            "baseline": next(iter(responses.card.systems), ""),
            "worker": listener.worker,
            "code": listener.code,
        }
        for row in ratings[listener.pseudonym] or [{}]:
            yield row | shared
