"""A pronunciation list, from a table or a mapping."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from affetto.errors import AffettoError
from affetto.text.lexicon import Lexicon, folded

Pronunciations = str | PathLike[str] | Mapping[str, str]


def read_lexicon(given: Pronunciations) -> Lexicon:
    if isinstance(given, Mapping):
        return Lexicon(given)
    if not isinstance(given, str | PathLike):
        raise AffettoError(f"pronunciations is {given!r:.60}. Give a path or a dictionary.")
    from affetto.corpus.tables import read_table  # its parser is slow to import

    path, entries = Path(given).expanduser(), dict[str, str]()
    try:
        rows = read_table(path, ("word", "say"))
    except OSError as error:
        raise AffettoError(
            f"Cannot read the pronunciations file {path}: {error.strerror}. Check the path."
        ) from error
    for number, cells, surplus in rows:
        word, said = folded(cells["word"]), cells["say"]
        if surplus or not (word and said):
            raise AffettoError(
                f"Row {number} of {path.name} needs one word, and one way to say it."
            )
        if entries.setdefault(word, said) != said:
            raise AffettoError(
                f"Row {number} of {path.name} gives '{word}' a second pronunciation."
            )
    return Lexicon(entries)
