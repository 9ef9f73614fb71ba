"""Tables as spreadsheets and text editors save them."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from affetto.corpus.folders import read_text
from affetto.corpus.records import Record, check_closed_quotes, is_split_cell, parse_records
from affetto.errors import AffettoError

SEPARATORS = ",;\t|"
LARGEST = 100_000_000  # bytes
LONGEST_HEADER = 100_000  # characters; the parser takes no cell that is much longer
MAX_HEADER_INDEX = 100
FILE_COLUMNS = (
    "file", "filename", "file_name", "file name", "path", "filepath", "file_path", "audio",
    "audio_file", "audio_path", "audio_filepath", "wav", "wav_file", "wav_path", "wav_filename",
)  # fmt: skip
# A space at the start of the cell after one of these is padding, not the rest of a sentence.
IDENTIFIER_COLUMNS = {
    *FILE_COLUMNS, "id", "speaker", "emotion", "listener", "clip", "system", "workerid",
    "assignmentstatus", "session_uuid", "trial_id",
}  # fmt: skip


class Row(NamedTuple):
    number: int  # as a spreadsheet counts them
    cells: dict[str, str]
    surplus: bool  # it has more cells than the header, or an unquoted separator split a value


class Header(NamedTuple):
    line_index: int
    separator: str
    names: list[str]  # stripped and case-folded


class Table(NamedTuple):
    """A parsed file, with all that is needed to write it again."""

    preamble: str  # the lines above the header
    header: Header
    records: list[Record]  # the header's, and every one below it

    def iterate_rows(self) -> Iterator[Row]:
        """Yield the data rows, skipping empty rows and repeated headers."""
        names = self.header.names
        for record in self.records:
            values = [" ".join(value.split()) for value in record.values]
            if any(values) and [value.casefold() for value in values] != names:
                cells = dict.fromkeys(names, "") | dict(zip(names, values, strict=False))
                surplus = any(values[len(names) :]) or self._has_split_cell(record)
                yield Row(record.number, cells, surplus)

    def _has_split_cell(self, record: Record) -> bool:
        _, separator, names = self.header
        return any(
            is_split_cell(record, index, separator, len(names))
            for index, (name, value) in enumerate(zip(names, record.values, strict=False))
            if name not in IDENTIFIER_COLUMNS or (name == "emotion" and ":" in value)
        )


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the first that names the `required` columns, which also gives the separator."""
    return list(parse_table(path, required).iterate_rows())


def has_columns(path: Path, names: Collection[str]) -> bool:
    return any(set(names) <= set(header.names) for header in iterate_headers(read_lines(path)))


def parse_table(path: Path, required: Collection[str]) -> Table:
    """Parse the file whose header has the `required` columns. Raise `AffettoError` if malformed."""
    lines = read_lines(path)
    header = next((h for h in iterate_headers(lines) if set(required) <= set(h.names)), None)
    if header is None:
        raise AffettoError(
            f"{path.name} has no header row with the columns {' and '.join(required)}. Add one, and "
            "save the table as CSV."
        )
    line_index, separator, names = header
    if duplicates := [name for name in names if name and names.count(name) > 1]:
        raise AffettoError(f"{path.name} has two columns called {duplicates[0]}. Remove one.")
    min_width = max([2, *(names.index(name) + 1 for name in required)])
    records = []
    for record in parse_records(lines[line_index:], separator, path.name, line_index + 1):
        check_closed_quotes(record, separator, min_width, path.name)
        records.append(record)
    return Table("".join(lines[:line_index]), header, records)


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > LARGEST:
        raise AffettoError(f"{path.name} is over {LARGEST // 10**6} MB. Name a smaller table.")
    return io.StringIO(read_text(path)).readlines()


def iterate_headers(lines: list[str]) -> Iterator[Header]:
    """Yield each of the first lines, split at each of `SEPARATORS`, as a candidate header."""
    for line_index, line in enumerate(lines[:MAX_HEADER_INDEX]):
        for separator in SEPARATORS:
            reader = csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            names = [cell.strip().casefold() for cell in next(reader, [])]
            yield Header(line_index, separator, names)
