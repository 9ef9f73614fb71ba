"""LJ Speech: `wavs/LJ001-0001.wav`, with `id|text|normalised text` lines in `metadata.csv`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from statistics import mode

from affetto.corpus.folders import audio_files, select_by_suffix, stem
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance, sentence_key
from affetto.corpus.records import Record, check_closed_quotes, is_split_cell, parse_records
from affetto.corpus.settings import AUDIO_SUFFIXES
from affetto.corpus.tables import read_lines
from affetto.errors import AffettoError
from affetto.files import visible_files

NAME = re.compile(r"lj\d{3}-\d{4}")
SPEAKER = "lj"
ROW = re.compile(r"[^|\t;,]*[^|\t;,\s][^|\t;,]*([|\t;,])")  # an id, then the separator


def select_text_files(files: Iterable[str]) -> list[str]:
    return select_by_suffix(files, ("metadata.csv",))


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    files = audio_files(folder)
    stems = set(map(stem, files))
    faults: dict[str, str] = {}
    texts: dict[str, str] = {}
    for listing in select_text_files(visible_files(folder)):
        records, separator = _read_records(folder / listing, stems)
        rows = [[value.strip() for value in r.values if value.strip()] or [""] for r in records]
        width = mode([len(cells) for cells in rows if _clip(cells[0]) in stems] or [0])
        for record, (name, *wordings) in zip(records, rows, strict=True):
            clip = _clip(name)
            if not wordings:
                continue
            if clip not in stems:
                if re.search(r"\d", name) and " " not in name:  # or it is a title or a header
                    yield LeftOut(listing, f"no audio for {PureWindowsPath(name).name}", SPEAKER)
            elif len(wordings) > min(2, width - 1) or is_split_cell(record, 1, separator, width):
                faults[clip] = f"its line in {listing} has too many columns"
            elif 2 * len(wordings[-1].split()) <= len(wordings[0].split()):
                faults[clip] = (
                    f"the last column of row {record.number} of {listing} is too short to be its "
                    "normalised text; add a header row, such as file,text,emotion"
                )
            elif texts.setdefault(clip, wordings[-1]) != wordings[-1]:
                faults[clip] = f"it has two texts in {listing}"
    for file in files:
        if stem(file) in faults or stem(file) not in texts:
            yield LeftOut(file, faults.get(stem(file), "no text in metadata.csv"), SPEAKER)
        else:
            text = " ".join(texts[stem(file)].split())
            yield Utterance(Path(file).stem, SPEAKER, NEUTRAL, text, sentence_key(text), file)


def _read_records(path: Path, stems: set[str]) -> tuple[list[Record], str]:
    """Return the records of the table at `path`, and its separator.

    The published file has bare quotation marks. One that a spreadsheet saved is quoted.
    """
    lines = read_lines(path)
    matches = [match for line in lines if (match := ROW.match(line))]
    clip_rows = [match for match in matches if _clip(match[0][:-1].strip(' "')) in stems]
    separator = mode([match[1] for match in clip_rows or matches] or ["|"])
    if separator != "|":
        records = list(parse_records(lines, separator, path.name))
        for record in records:
            check_closed_quotes(record, separator, 2, path.name)
        return records, separator
    records = []
    for number, line in enumerate(lines, start=1):
        if line.startswith('"'):
            records += parse_records([line], separator, path.name, number)
        elif records and _is_continuation(records[-1], line):
            raise AffettoError(
                f"Row {number} of {path.name} continues the text above it. Join the two lines."
            )
        else:
            cells = line.split("|")
            records.append(Record(number, [_unquote_cell(cell) for cell in cells], cells))
    return records, separator


def _is_continuation(previous: Record, line: str) -> bool:
    if len(previous.values) < 2 or not line.strip():
        return False
    if "|" in line:  # a row, unless it starts by closing the previous line's quoted cell
        return line.partition("|")[0].endswith('"')
    return line.lstrip()[0].islower() or previous.raw_cells[-1].count('"') % 2 == 1


def _unquote_cell(cell: str) -> str:
    """Undo CSV quoting, which doubled quotation marks distinguish from the published bare ones."""
    match = re.fullmatch(r'"((?:[^"]|"")*)"', cell.strip())
    return match[1].replace('""', '"') if match and '""' in match[1] else cell


def _clip(name: str) -> str:
    return stem(name) if name.lower().endswith(AUDIO_SUFFIXES) else name.lower()
