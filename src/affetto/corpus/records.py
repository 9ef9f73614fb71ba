"""Splitting CSV text into records, and detecting quoting errors that leave it valid CSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from affetto.errors import AffettoError

NUMBER = re.compile(r"[-+]?[\d.]+")
SENTENCE_END = re.compile(r"""[.!?…]["'”’)]*$""")
# Two adjacent cells that are one value: `1,000 coins`, or the blend `happy:0.7,sad:0.3`.
SPLIT_VALUE = re.compile(r".*[\s$£€]\d{1,3}\n\d{3}(?:[.,!?]?\s.*|[.!?])|\w+:[\d.]+\n ?\w+:[\d.]+")


class Record(NamedTuple):
    number: int  # the row number that a spreadsheet shows
    values: list[str]
    raw_cells: list[str]  # as in the file, with quotation marks and leading spaces


def parse_records(
    lines: Sequence[str], separator: str, file_name: str, first_number: int = 1
) -> Iterator[Record]:
    """Yield each record of `lines`, including empty ones. Raise `AffettoError` on invalid quoting."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    escaped = re.escape(separator)
    raw_cell = re.compile(rf'{escaped}( *"(?:[^"]|"")*+"|[^{escaped}]*)')
    number = first_number
    start = 0
    try:
        for values in reader:
            text = "".join(lines[start : reader.line_num]).removesuffix("\n")
            yield Record(number, values, raw_cell.findall(separator + text))
            number += 1
            start = reader.line_num
    except csv.Error as error:
        raise AffettoError(
            f"Row {number} of {file_name} has a stray quotation mark. Put the whole cell in "
            "quotation marks, and double those inside it."
        ) from error


def check_closed_quotes(record: Record, separator: str, min_width: int, file_name: str) -> None:
    """Raise `AffettoError` if a multi-line cell of `record` contains the rows that follow it.

    In prose a space or a line break follows a comma or a semicolon. A line inside a cell is taken
    for a row if it has `min_width` cells, separated in the same way as those of `record`.
    """
    if not any("\n" in cell for cell in record.raw_cells):
        return
    if all(_is_quoted(cell) for cell in record.raw_cells if cell):
        return  # in a fully quoted file, a missing mark is a syntax error
    pattern = re.escape(separator)
    if not any(cell.startswith(" ") for cell in record.raw_cells):
        pattern = rf"(?!(?<=\d),\d{{3}}\b)(?<!^){pattern}(?=[^ \n])"
    boundary = re.compile(pattern, re.MULTILINE)
    if not any("\n" in cell and boundary.search(cell[:-1]) for cell in record.raw_cells):
        return
    for line in separator.join(record.raw_cells).split("\n")[1:]:
        if len(boundary.findall(line)) + 1 >= min_width:
            raise AffettoError(
                f"Row {record.number} of {file_name} has an unclosed quotation mark: its cell "
                f"includes the line {line[:40]!r}. Close the quotation mark. If the cell does "
                "span those lines, remove its line breaks."
            )


def is_split_cell(record: Record, index: int, separator: str, header_width: int) -> bool:
    """Return whether the cells at `index` and `index + 1` look like one value with a bare separator.

    The cell count does not show this when the row also omits an optional trailing cell.
    """
    if separator not in ",;" or index + 1 >= len(record.raw_cells):
        return False
    left, right = record.raw_cells[index : index + 2]
    if not left.strip() or not right.strip() or _is_quoted(left) or _is_quoted(right):
        return False
    if SPLIT_VALUE.fullmatch(f"{left.strip()}\n{right.rstrip()}"):
        return True
    if NUMBER.fullmatch(left.strip()) or NUMBER.fullmatch(right.strip()) or left.endswith(" "):
        return False
    left_ends_sentence = bool(SENTENCE_END.search(left))
    right_ends_sentence = bool(SENTENCE_END.search(right.rstrip()))
    continues_sentence = right_ends_sentence and not left_ends_sentence
    if not right.startswith(" "):
        return continues_sentence and len(record.raw_cells) > header_width
    if all(cell.startswith(" ") for cell in record.raw_cells[1:] if cell):
        return continues_sentence  # the row has a space after every separator
    return not left_ends_sentence or right_ends_sentence


def _is_quoted(raw_cell: str) -> bool:
    return raw_cell.lstrip(" ").startswith('"')
