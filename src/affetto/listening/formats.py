"""The layouts of rating tables. Each reader turns a row into the cells of a plain table."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from affetto.errors import AffettoError
from affetto.listening.exporting import ESCAPED_PREFIXES
from affetto.listening.settings import REFERENCE, Design

Cells = dict[str, str]
PLAIN_COLUMNS = "listener", "clip", "system", "rating"
OPTIONAL_PLAIN_COLUMNS = "emotion", "question", "against", "comment", "fault"
MTURK_ANSWERS = "rating", "naturalness", "similarity", "emotion"
WEBMUSHRA_COLUMN = re.compile(r"session_.*|trial_id|stimuli(_rating\d*)?|rating_.*")


class TableFormat(NamedTuple):
    columns: tuple[str, ...]  # that identify it
    read_row: Callable[[Cells], Iterator[Cells]]
    design: Design | None = None
    stimulus_column: str | None = None  # of webMUSHRA, whose rows may lack a listener


def _read_plain_row(row: Cells) -> Iterator[Cells]:
    cells = {name: row.get(name, "") for name in (*PLAIN_COLUMNS, *OPTIONAL_PLAIN_COLUMNS)}
    yield cells | {name: _rename_reference(cells[name]) for name in ("system", "against")}


def _rename_reference(system: str) -> str:
    return REFERENCE if system.lower() == "reference" else system


def _read_exported_row(row: Cells) -> Iterator[Cells]:
    """Read Affetto's own export. That of format 1 has `fault` where the present one has `excluded`."""
    cells = {
        name: text[1:] if text[:1] == "'" and text[1:].startswith(ESCAPED_PREFIXES) else text
        for name, text in row.items()
    }
    yield cells | {
        "rating": cells["choice"] or cells["value"],
        "fault": cells.get("excluded") or cells.get("fault", ""),
    }


def _read_mushra_row(row: Cells) -> Iterator[Cells]:
    yield from _read_plain_row(
        {
            "listener": row["session_uuid"],
            "clip": row["trial_id"],
            "system": row["rating_stimulus"],
            "rating": row["rating_score"],
            "comment": row.get("rating_comment", ""),
        }
    )


def _read_likert_row(row: Cells) -> Iterator[Cells]:
    """A page with several scales has `stimuli_rating1` and so on. An unanswered scale is `NA`."""
    for name, rating in row.items():
        if not (match := re.fullmatch(r"stimuli_rating(\d*)", name)):
            continue
        cells = {"listener": row["session_uuid"]}
        if rating != "NA":
            cells |= {
                "clip": row["trial_id"],
                "system": row["stimuli"],
                "question": f"rating {match[1]}" if match[1] else "",
                "rating": rating,
            }
            yield from _read_plain_row(cells)
        else:
            yield cells | {"unanswered": "true"}


def _read_list_row(row: Cells) -> Iterator[Cells]:
    listeners, ratings = (
        re.findall(r"[^\[\], '\"]+", row[name]) for name in ("participant_ids", "ratings")
    )
    if len(listeners) != len(ratings) or not ratings:
        raise AffettoError(f"has {len(ratings)} ratings by {len(listeners)} listeners")
    shared = {"clip": row["signal"], "system": row["condition"]}
    for listener, rating in zip(listeners, ratings, strict=True):
        yield from _read_plain_row(shared | {"listener": listener, "rating": rating})


def _read_mturk_row(row: Cells) -> Iterator[Cells]:
    """`Input.system2` goes with `Answer.rating2`, and a field with no number with them all."""
    is_rejected = row.get("assignmentstatus", "").lower() == "rejected"
    for suffix in _list_mturk_suffixes(row):
        inputs, answers = (
            _get_mturk_fields(row, prefix, "") | _get_mturk_fields(row, prefix, suffix)
            for prefix in ("input", "answer")
        )
        shared = inputs | {
            "listener": row["workerid"],
            "fault": "rejected on MTurk" if is_rejected else "",
            "comment": answers.get("comment") or answers.get("comments", ""),
        }
        for name in [name for name in MTURK_ANSWERS if name in answers] or ["rating"]:
            question = "" if name == "rating" else name
            yield from _read_plain_row(
                shared | {"question": question, "rating": answers.get(name, "")}
            )


def _list_mturk_suffixes(row: Cells) -> list[str]:
    """Return the numbers of a row's stimuli, with "" for one whose fields have no number."""
    header = "\n".join(row)
    systems = re.findall(r"^input\.system(\d*)$", header, re.MULTILINE)
    answers = re.findall(rf"^answer\.(?:{'|'.join(MTURK_ANSWERS)})(\d*)$", header, re.MULTILINE)
    suffixes = list(dict.fromkeys([*systems, *answers]))
    return [s for s in suffixes if s or (s in systems and s in answers)] or [""]


def _get_mturk_fields(row: Cells, prefix: str, suffix: str) -> Cells:
    matches = (re.fullmatch(rf"{prefix}\.(\D+){suffix}", name) for name in row)
    return {match[1]: row[match[0]] for match in matches if match}


def add_session_ids(rows: Sequence[Cells], stimulus_column: str) -> list[Cells]:
    """Give `session_uuid` to the rows of a webMUSHRA file that has no such column.

    webMUSHRA appends a whole session at once, with the questionnaire's answers in each row. Two
    listeners may answer it alike, so a session also ends where a trial's stimulus recurs.
    """
    names = list(rows[0])
    first_index = names.index("session_test_id") if "session_test_id" in names else 0
    start, stop = sorted([first_index, names.index("trial_id")])
    questionnaire_columns = [
        name for name in names[start:stop] if name and not WEBMUSHRA_COLUMN.fullmatch(name)
    ]
    row_counts = defaultdict[tuple[str, ...], Counter[str]](Counter)
    seen = defaultdict[tuple[str, ...], set[tuple[str, str]]](set)
    session_ids: dict[tuple[str, ...], str] = {}
    identified_rows = []
    for row in rows:
        answers = [row[name] for name in questionnaire_columns]
        key = tuple(answer.casefold() for answer in answers)
        stimulus = row["trial_id"], row[stimulus_column]
        if key not in session_ids or stimulus in seen[key]:
            number = sum(map(len, row_counts.values())) + 1
            session_ids[key] = " ".join(filter(None, [*answers, f"(session {number})"]))
            seen[key].clear()
        seen[key].add(stimulus)
        row_counts[key][session_ids[key]] += 1
        identified_rows.append(row | {"session_uuid": session_ids[key]})
    if any(len(set(counts.values())) > 1 for counts in row_counts.values()):
        raise AffettoError(
            "has no session_uuid column, and neither its questionnaire nor its row order tells the "
            "listeners apart. Import the file as webMUSHRA wrote it, or add that column"
        )
    return identified_rows


PLAIN_FORMAT = TableFormat(PLAIN_COLUMNS, _read_plain_row)
EXPORT_FORMAT = TableFormat(
    ("listener", "clip", "system", "question", "value", "choice", "repeat"), _read_exported_row
)
FORMATS = (
    EXPORT_FORMAT,
    PLAIN_FORMAT,
    TableFormat(
        ("trial_id", "rating_stimulus", "rating_score"),
        _read_mushra_row,
        design="mushra",
        stimulus_column="rating_stimulus",
    ),
    *(
        TableFormat(("trial_id", "stimuli", column), _read_likert_row, stimulus_column="stimuli")
        for column in ("stimuli_rating", "stimuli_rating1")
    ),
    TableFormat(
        ("signal", "condition", "ratings", "participant_ids"), _read_list_row, design="mushra"
    ),
    TableFormat(("workerid",), _read_mturk_row),
)
