"""Validating and storing ratings that were collected elsewhere."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from affetto.corpus.tables import Row, has_columns, read_table
from affetto.errors import AffettoError
from affetto.files import atomic_folder, write_rows
from affetto.listening.formats import (
    EXPORT_FORMAT,
    FORMATS,
    PLAIN_FORMAT,
    Cells,
    TableFormat,
    add_session_ids,
)
from affetto.listening.ratings import ListenerRecord, Rating, Responses
from affetto.listening.settings import (
    CARD,
    IMPORTED,
    IMPORTED_LISTENERS,
    REFERENCE,
    SCALES,
    Card,
    Design,
    known_design,
)

QUESTIONS: dict[Design, str] = {
    "mos": "naturalness",
    "intensity": "intensity",
    "cmos": "preference",
    "identify": "accuracy",
    "mushra": "quality",
}
EXTRA_REQUIRED_COLUMNS = {"cmos": ["against"], "identify": ["emotion"]}


def import_ratings(folder: Path, file: Path, design: Design | None) -> Responses:
    """Create the test `folder` from the table `file`, with a byte-exact copy of it."""
    responses = _parse_table(file, design)
    with atomic_folder(folder) as draft:
        write_rows(draft / IMPORTED, (rating._asdict() for rating in responses.ratings))
        write_rows(draft / IMPORTED_LISTENERS, (row._asdict() for row in responses.listeners))
        shutil.copyfile(file, draft / "original.csv")
        responses.card.write(draft / CARD)
    return responses


def _parse_table(path: Path, design: Design | None) -> Responses:
    table_format = next((f for f in FORMATS if has_columns(path, f.columns)), PLAIN_FORMAT)
    rows = read_table(path, table_format.columns)
    if not rows:
        raise AffettoError(f"{path.name} has no ratings below its header.")
    design = _choose_design(path, table_format, rows, design)
    listeners: dict[str, ListenerRecord] = {}
    ratings = []
    baseline = ""
    for row, row_cells in zip(rows, _identify_listeners(path, table_format, rows), strict=True):
        try:
            if row.surplus:
                raise AffettoError("has more cells than the header")
            for cells in table_format.read_row(row_cells):
                pseudonym = _add_listener(listeners, cells)
                baseline = baseline or cells.get("baseline", "")
                if not _is_unanswered(cells):
                    ratings.append(_parse_rating(cells, pseudonym, design))
        except AffettoError as error:
            raise AffettoError(
                f"Row {row.number} of {path.name} {error}. Correct it; nothing was imported."
            ) from error
    if not ratings and table_format != EXPORT_FORMAT:
        raise AffettoError(f"{path.name} has no ratings below its header.")
    systems = [name for rating in ratings for name in (rating.system, rating.against) if name]
    _check_one_spelling(path, "listener", listeners)
    _check_one_spelling(path, "system", systems)
    for field in ("clip", "emotion", "question"):
        _check_one_spelling(path, field, (getattr(rating, field) for rating in ratings))
    if design == "identify":
        _check_choices(path, ratings)
    if design == "cmos":
        ratings = list(_orient_comparisons(ratings))
    systems = [name for name in dict.fromkeys([baseline, *systems]) if name not in ("", REFERENCE)]
    return Responses(Card(design=design, systems=systems), list(listeners.values()), ratings)


def _choose_design(
    path: Path, table_format: TableFormat, rows: Sequence[Row], design: Design | None
) -> Design:
    exported: set[Design] = set()
    if table_format == EXPORT_FORMAT:
        exported = {known_design(name) for row in rows if (name := row.cells.get("design"))}
        if len(designs := exported | {design or next(iter(exported), "mos")}) > 1:
            raise AffettoError(
                f"{path.name} and --design name the designs {' and '.join(sorted(designs))}. "
                "Import one test at a time, without --design."
            )
    if design := design or next(iter(exported), table_format.design):
        return design
    raise AffettoError(
        f"{path.name} does not say what was asked. Give --design: {', '.join(QUESTIONS)}."
    )


def _identify_listeners(path: Path, table_format: TableFormat, rows: Sequence[Row]) -> list[Cells]:
    cells = [{name: normalize("NFC", text) for name, text in row.cells.items()} for row in rows]
    if not table_format.stimulus_column or "session_uuid" in cells[0]:
        return cells
    try:
        return add_session_ids(cells, table_format.stimulus_column)
    except AffettoError as error:
        raise AffettoError(f"{path.name} {error}.") from error


def _add_listener(listeners: dict[str, ListenerRecord], cells: Cells) -> str:
    """Add or update the row's listener in `listeners`, and return the pseudonym."""
    if not (name := cells["listener"]):
        raise AffettoError("has no listener")
    listener = listeners.get(name) or ListenerRecord(
        str(len(listeners) + 1), worker=cells.get("worker", name), code=cells.get("code", "")
    )
    if listener.worker != cells.get("worker", name):
        raise AffettoError(f"gives listener {name} a second worker id")
    listeners[name] = listener._replace(fault=listener.fault or cells.get("fault", ""))
    return listener.pseudonym


def _is_unanswered(cells: Cells) -> bool:
    """Return whether the row only names a listener: an `NA`, or an exported one with no ratings."""
    is_empty = not any(cells.get(name) for name in ("clip", "system", "rating"))
    return is_empty and bool(cells.get("unanswered") or cells.get("fault"))


def _parse_rating(cells: Cells, pseudonym: str, design: Design) -> Rating:
    for name in ("clip", "system", "rating", *EXTRA_REQUIRED_COLUMNS.get(design, [])):
        if not cells.get(name):
            raise AffettoError(f"has no {name}")
    if cells.get("against") and design != "cmos":
        raise AffettoError(f"compares two systems, which needs --design cmos, not {design}")
    emotion = cells.get("emotion", "").lower()
    choice = cells["rating"].lower() if design == "identify" else ""
    return Rating(
        listener=pseudonym,
        clip=cells["clip"],
        system=cells["system"],
        question=cells.get("question", "").lower() or QUESTIONS[design],
        value=float(choice == emotion) if choice else _parse_number(cells["rating"], design),
        emotion=emotion,
        against=cells.get("against", ""),
        choice=choice,
        repeat=cells.get("repeat", "").lower() in ("true", "1"),
        comment=cells.get("comment", ""),
        audio=cells.get("audio", "") if re.fullmatch(r"[0-9a-f ]+", cells.get("audio", "")) else "",
    )


def _parse_number(text: str, design: Design) -> float:
    low, high = SCALES[design]
    number = text.replace(",", ".").replace("−", "-")
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", number) and (
        low <= float(number) <= high
    ):
        return float(number) + 0.0  # -0.0 becomes 0.0
    raise AffettoError(f"has the rating '{text}', where {design} takes {low} to {high}")


def _check_one_spelling(path: Path, field: str, names: Iterable[str]) -> None:
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        first = spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            raise AffettoError(
                f"{path.name} has the {field}s {first!a} and {name!a}. Spell them alike if they are "
                "one, or else rename one."
            )


def _check_choices(path: Path, ratings: Sequence[Rating]) -> None:
    """Refuse answers that would all count as wrong, such as `1`, or `anger` for `angry`."""
    emotions = {rating.emotion for rating in ratings}
    for choice in sorted({rating.choice for rating in ratings} - emotions):
        is_variant = choice.isalpha() and any(_have_same_stem(choice, name) for name in emotions)
        if is_variant or not any(map(str.isalpha, choice)):
            raise AffettoError(
                f"{path.name} has the answer '{choice}'. In identify, a rating is an emotion's name, "
                f"spelt as in the emotion column: {', '.join(sorted(emotions))}."
            )


def _have_same_stem(first: str, second: str) -> bool:
    shorter, longer = sorted([first, second], key=len)
    return longer.startswith(shorter[: max(3, len(shorter) - 2)])


def _orient_comparisons(ratings: Sequence[Rating]) -> Iterator[Rating]:
    """Put each pair of systems in one order, and mark a listener's later ratings of it as repeats."""
    pairs = set()
    seen = set()
    for rating in ratings:
        if rating.system != rating.against and (rating.against, rating.system) in pairs:
            rating = rating._replace(
                system=rating.against, against=rating.system, value=0.0 - rating.value
            )
        pairs.add((rating.system, rating.against))
        key = (*rating[:4], rating.emotion, rating.against)
        yield rating._replace(repeat=rating.repeat or key in seen)
        if not rating.repeat:
            seen.add(key)
