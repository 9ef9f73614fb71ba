"""One's own recordings: listed in `metadata.csv`, or in a folder for each emotion."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath

from affetto.corpus.folders import read_text, select_audio_files, select_by_suffix
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance, sentence_key
from affetto.corpus.tables import FILE_COLUMNS, iterate_headers, read_lines, read_table
from affetto.errors import AffettoError
from affetto.files import visible_files

# Notepad and Windows may hide a further suffix.
TABLE_NAMES = "metadata.csv", "metadata.csv.txt", "metadata.csv.csv", "metadata.tsv", "metadata.txt"
# The accepted headers of each column, in order of preference. Only `file` is required.
COLUMN_NAMES = {
    "file": (*FILE_COLUMNS, "id"),
    "text": ("text",),
    "emotion": ("emotion",),
    "speaker": ("speaker", "speaker_id", "speaker id", "speaker_name", "speaker name"),
}
SPEAKER = "me"


def select_text_files(files: Iterable[str]) -> list[str]:
    """Return the table if there is one, or else the `.txt` and `.lab` files named after a clip."""
    files = list(files)
    if tables := sorted(file for file in files if file.lower() in TABLE_NAMES):
        return tables
    clip_names = {_get_sidecar_key(file) for file in select_audio_files(files)}
    sidecars = select_by_suffix(files, (".txt", ".lab"))
    return [file for file in sidecars if _get_sidecar_key(file) in clip_names]


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    """A clip with no text is transcribed later."""
    files = list(visible_files(folder))
    if table := _find_table(folder):
        return _read_listed_clips(folder, table, select_audio_files(files))
    return _read_emotion_directories(folder, files)


def find_columns(directory: Path) -> dict[str, str]:
    """Map each key of `COLUMN_NAMES` that the corpus's table has to its header there.

    The result is empty if there is no table or no header row, as in LJ Speech's layout.
    """
    table = _find_table(directory)
    best: dict[str, str] = {}
    for header in iterate_headers(read_lines(table) if table else []):
        columns = {
            column: name
            for column, names in COLUMN_NAMES.items()
            for name in reversed(names)
            if name in header.names
        }
        if "file" in columns and len(columns) > len(best):
            best = columns
    return best


def _find_table(directory: Path) -> Path | None:
    tables = sorted(path for path in directory.iterdir() if path.name.lower() in TABLE_NAMES)
    if len(tables) > 1:
        raise AffettoError(f"{directory} has both {tables[0].name} and {tables[1].name}. Keep one.")
    return tables[0] if tables else None


def _check_unread_columns(table: Path, columns: dict[str, str], names: Iterable[str]) -> None:
    """Refuse a table that seems to have its text or emotion under another header."""
    unread = sorted(set(names) - {*columns.values(), ""})
    if unread and "text" not in columns:
        raise AffettoError(
            f"{table.name} has no column called text, but has {', '.join(unread)}. Call the "
            "one with the words text, or add an empty one to have the clips transcribed."
        )
    similar = [name for name in unread if re.search("emot|mood|feeling", name)]
    if similar and "emotion" not in columns:
        raise AffettoError(
            f"{table.name} has no column called emotion, but has {similar[0]}. Rename that column "
            "to emotion, or remove it to read every clip as neutral."
        )


def _read_listed_clips(
    directory: Path, table: Path, files: list[str]
) -> Iterator[Utterance | LeftOut]:
    files_by_name = defaultdict(set)
    for file in files:
        path = PurePosixPath(file)
        for name in (file, str(path.with_suffix("")), path.name, path.stem):
            files_by_name[_folded(name)].add(file)
    columns = find_columns(directory) or {"file": "file", "text": "text"}
    rows = read_table(table, list(columns.values()))
    _check_unread_columns(table, columns, rows[0].cells if rows else ())
    has_speakers = "speaker" in columns and any(row.cells[columns["speaker"]] for row in rows)
    exact_names = set(files)
    first_row: dict[str, int] = {}
    speakers: dict[str, str] = {}
    for row in rows:
        cells = {column: row.cells[name] for column, name in columns.items()}
        name = str(PurePosixPath(cells["file"].replace("\\", "/")))
        name = name.removeprefix(f"{directory.absolute().as_posix()}/")
        found = [name] if name in exact_names else sorted(files_by_name.get(_folded(name), ()))
        speaker = cells["speaker"] if has_speakers else SPEAKER
        speaker = speakers.setdefault(_normalize_label(speaker), speaker)
        emotion = cells.get("emotion", NEUTRAL)
        faults = {
            "has more cells than the header; put text with a separator in quotation marks": row.surplus,
            "names no audio file in the folder": not found,
            f"could mean {' or '.join(found[:2])}": len(found) > 1,
            f"repeats row {found and first_row.get(found[0])}": found and found[0] in first_row,
            "has no emotion": not emotion,
            "has no speaker, though other rows have": not speaker,
        }
        if fault := next((fault for fault, holds in faults.items() if holds), None):
            if PureWindowsPath(name).anchor:  # an absolute path must not reach the results
                name = PureWindowsPath(name).name
            reason = f"row {row.number} of {table.name} {fault}"
            yield LeftOut(name if cells["file"] else table.name, reason)
        else:
            yield _clip(found[0], speaker, emotion, cells.get("text", ""))
        first_row |= {file: row.number for file in found if file not in first_row}
    for file in files:
        if file not in first_row:
            yield LeftOut(file, f"not in {table.name}", fault=False)


def _read_emotion_directories(directory: Path, files: list[str]) -> Iterator[Utterance | LeftOut]:
    sidecars = defaultdict(list)
    for file in select_text_files(files):
        sidecars[_get_sidecar_key(file)].append(file)
    for file in select_audio_files(files):
        if file.count("/") != 1:
            yield LeftOut(file, "not directly in an emotion's folder, and there is no metadata.csv")
            continue
        try:
            text = _read_sidecars(directory, sidecars[_get_sidecar_key(file)])
        except AffettoError as error:
            yield LeftOut(file, str(error))
        else:
            yield _clip(file, SPEAKER, file.partition("/")[0], text)


def _read_sidecars(directory: Path, sidecars: list[str]) -> str:
    texts = {" ".join(read_text(directory / file).split()) for file in sidecars} - {""}
    if len(texts) > 1:
        raise AffettoError(f"{' and '.join(sidecars)} have different texts; keep one")
    return texts.pop() if texts else ""


def _get_sidecar_key(file: str) -> str:
    """Return the path without its suffix. Notepad saves `1.txt` as `1.txt.txt` if it hides them."""
    return _folded(file.rpartition(".")[0]).removesuffix(".txt")


def _clip(file: str, speaker: str, emotion: str, text: str) -> Utterance:
    # An id becomes a file's name. Escaping keeps those of two files apart.
    name = re.sub(r"[^\w.-]", lambda found: f"+{ord(found[0]):x}+", file).replace("+2f+", "~")
    return Utterance(
        name, speaker, _normalize_label(emotion), text, sentence_key(text) or name, file
    )


def _normalize_label(label: str) -> str:
    return unicodedata.normalize("NFKC", label).strip().lower().removesuffix(".")


def _folded(name: str) -> str:
    """macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
