"""`transcripts.csv`: what Whisper heard in clips that came with no text, for the user to correct.

Each row records the hash of its audio, and a correction applies only to audio with that hash.
"""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from affetto.corpus.records import Record
from affetto.corpus.tables import Header, Table, parse_table
from affetto.errors import AffettoError
from affetto.files import atomic, sha256
from affetto.spreadsheets import FORMULA_STARTS

COLUMNS = ("file", "text", "heard_by_whisper")
HASH_COLUMN = "audio_hash"
ESCAPED = *FORMULA_STARTS, "'"  # a spreadsheet would drop the last, and this file is read back
# A prefix also stops a spreadsheet from reading a hash as a number.
MEASURED_PREFIX = "sha256:"  # of the audio that Whisper transcribed
ASSUMED_PREFIX = "assumed:"  # of the audio that was present when a row with no hash was first read
HASH_LENGTH = 16


class Transcript(NamedTuple):
    row_number: int
    file: str
    text: str
    whisper_text: str
    hash_cell: str

    @property
    def is_corrected(self) -> bool:
        return self.text not in ("", self.whisper_text)

    @property
    def audio_hash(self) -> str:
        return self.hash_cell.rpartition(":")[2].lower()


def hash_audio(path: Path) -> str:
    return sha256(path)[:HASH_LENGTH]


def read_transcripts(path: Path) -> list[Transcript]:
    return _extract_transcripts(_load_table(path), path.name)


def describe_corrections(path: Path) -> dict[str, str]:
    """Return the corrections as they enter a job's key, which needs no access to the audio.

    `update_transcripts` never changes the result, so a run does not invalidate its own jobs.
    """
    described = {}
    for row in read_transcripts(path):
        if row.is_corrected:
            is_assumed = not row.hash_cell or row.hash_cell.startswith(ASSUMED_PREFIX)
            described[row.file if is_assumed else f"{row.file}@{row.audio_hash}"] = row.text
    return described


def match_corrections(rows: list[Transcript], audio_hashes: Mapping[str, str]) -> dict[str, str]:
    """Return the corrected text of each file in `audio_hashes` that has one, following renames."""
    by_file = {}
    by_hash = {}
    for row in rows:
        if not row.is_corrected:
            continue
        if row.file in audio_hashes and row.audio_hash in ("", audio_hashes[row.file]):
            by_file[row.file] = row.text
        else:
            by_hash[row.audio_hash] = row.text
    renamed = {file: by_hash[value] for file, value in audio_hashes.items() if value in by_hash}
    return renamed | by_file


def update_transcripts(
    path: Path, whisper_texts: Mapping[str, str], audio_hashes: Mapping[str, str]
) -> None:
    """Add `whisper_texts`, and the hashes that corrected rows lack. Keep every edit of the user's.

    Both mappings are keyed by file name. A corrected row stays even if its audio is gone.
    """
    table = _load_table(path)
    width = max(len(record.values) for record in table.records)
    original = {record.number: _pad_cells(record.values, width) for record in table.records}
    cells = {number: list(values) for number, values in original.items()}
    indexes = {name: index for index, name in enumerate(table.header.names)}
    if HASH_COLUMN not in indexes:
        indexes[HASH_COLUMN] = width
        width += 1
        for number, values in cells.items():
            values.append(HASH_COLUMN if number == table.records[0].number else "")

    def set_cells(number: int, values: Mapping[str, str]) -> None:
        for name, value in values.items():
            cells.setdefault(number, [""] * width)[indexes[name]] = _escape_cell(value)

    rows = _extract_transcripts(table, path.name)
    for row in rows:
        if row.is_corrected and not row.hash_cell:
            assumed_hash = ASSUMED_PREFIX + audio_hashes.get(row.file, "missing")
            set_cells(row.row_number, {HASH_COLUMN: assumed_hash})
    rows = [
        row._replace(hash_cell=cells[row.row_number][indexes[HASH_COLUMN]].strip()) for row in rows
    ]
    matching = {row.file: row for row in rows if row.audio_hash == audio_hashes.get(row.file)}
    uncorrected = {row.file: row for row in rows if not row.is_corrected}
    next_number = max(cells) + 1
    for file, text in sorted(whisper_texts.items()):
        if (same := matching.get(file)) and (same.is_corrected or same.whisper_text == text):
            continue
        existing = same or uncorrected.get(file)
        new_cells = dict(zip(COLUMNS, (file, text, text), strict=True))
        new_cells[HASH_COLUMN] = MEASURED_PREFIX + audio_hashes[file]
        set_cells(existing.row_number if existing else next_number, new_cells)
        next_number += 1
    if cells != original and len(cells) > 1:
        with (
            atomic(path.resolve()) as temporary_path,
            temporary_path.open("w", encoding="utf-8-sig", newline="") as output,
        ):
            output.write(table.preamble.replace("\n", "\r\n"))
            csv.writer(output, delimiter=table.header.separator).writerows(cells.values())


def _load_table(path: Path) -> Table:
    if path.exists() and path.stat().st_size:
        return parse_table(path, COLUMNS)
    names = [*COLUMNS, HASH_COLUMN]
    return Table("", Header(0, ",", names), [Record(1, names, names)])


def _extract_transcripts(table: Table, file_name: str) -> list[Transcript]:
    rows: list[Transcript] = []
    hashes_by_file: dict[str, set[str]] = {}
    for row in table.iterate_rows():
        values = (_unescape_cell(row.cells.get(name, "")) for name in (*COLUMNS, HASH_COLUMN))
        transcript = Transcript(row.number, *values)
        seen = hashes_by_file.setdefault(transcript.file, set())
        is_repeat = bool(seen) and (transcript.audio_hash in {"", *seen} or "" in seen)
        if row.surplus or (transcript.file and is_repeat):
            raise AffettoError(
                f"Row {row.number} of {file_name} repeats a file or has too many cells. Keep one row "
                f"for each file and {HASH_COLUMN}, and put text with a comma in quotation marks."
            )
        if transcript.hash_cell and ":" not in transcript.hash_cell:
            raise AffettoError(
                f"Row {row.number} of {file_name} has {transcript.hash_cell!r} as its {HASH_COLUMN}. "
                "Put text with a comma in quotation marks, or restore that cell."
            )
        seen.add(transcript.audio_hash)
        if transcript.file:
            rows.append(transcript)
    return rows


def _pad_cells(values: list[str], width: int) -> list[str]:
    # Written without quotation marks, a leading space would look like a split cell.
    return [value.lstrip(" ") for value in values] + [""] * (width - len(values))


def _escape_cell(value: str) -> str:
    return f"'{value}" if value.startswith(ESCAPED) else value


def _unescape_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(ESCAPED) else cell
