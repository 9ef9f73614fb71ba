"""Finding and opening a corpus's files, as they are after copying, zipping and editing."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from affetto.corpus.settings import AUDIO_SUFFIXES
from affetto.errors import AffettoError
from affetto.files import visible_files

DEFAULT_ENCODINGS = ("utf-8", "windows-1252")
# Nearly any bytes are valid Windows-1252. English text in that encoding has none of these.
MOJIBAKE = re.compile(
    r"[ÂÃÅ][^\x00-\x7fÀ-ÿ]|â[€‚„†]|ðŸ"  # UTF-8
    r"|[a-z][À-ÖØ-ÞŠŒŽŸ]|(?<![A-Z])[ÐÒÔ]|[ÑÕ](?![A-Z]|[a-z]{3})|[ƒˆ]"  # Mac Roman
    r"|[¡£¨][¡-¿]|[¡-ÿ]{4}"  # GB2312
)


def audio_files(folder: Path) -> list[str]:
    return select_audio_files(visible_files(folder))


def select_audio_files(files: Iterable[str]) -> list[str]:
    return select_by_suffix(files, AUDIO_SUFFIXES)


def select_by_suffix(files: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    """Return the sorted paths that end with one of `suffixes`, in any letter case."""
    return sorted(file for file in files if file.lower().endswith(suffixes))


def stem(file: str) -> str:
    """In lower case. pathlib would take seconds over a large corpus."""
    return os.path.splitext(os.path.basename(file))[0].lower()


def read_text(path: Path | zipfile.Path, encodings: Sequence[str] = DEFAULT_ENCODINGS) -> str:
    return decoded(path.read_bytes(), source_name=path.name, encodings=encodings)


def decoded(
    content: bytes, *, source_name: str = "The text", encodings: Sequence[str] = DEFAULT_ENCODINGS
) -> str:
    """Decode `content` by its byte-order mark or the first valid of `encodings`, with LF newlines.

    Raises `AffettoError`, naming `source_name`, if the result is not plausible text.
    """
    from bs4 import UnicodeDammit  # slow to import, and a dry run decodes nothing

    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return ""
    result = UnicodeDammit(content, user_encodings=list(encodings))
    text = io.StringIO(result.unicode_markup, newline=None).read()
    encoding = result.original_encoding or ""
    if result.contains_replacement_characters or not encoding.startswith(("utf-", *encodings)):
        detail = ""
    elif "\0" in text:
        detail = " It contains NUL bytes, as a workbook or UTF-16 without a byte-order mark does."
    elif encoding == "windows-1252" and (match := MOJIBAKE.search(text)):
        line_number = text.count("\n", 0, match.start()) + 1
        detail = f" As Windows-1252, line {line_number} contains {match[0]!r}."
    else:
        return text
    raise AffettoError(
        f"{source_name} is not in the UTF-8, UTF-16 or Windows-1252 encoding, or mixes encodings."
        f"{detail} Save it as UTF-8 (in a spreadsheet, as CSV UTF-8)."
    )
