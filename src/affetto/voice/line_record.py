"""The record of which files in a table's output directory Affetto wrote, and from what."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from affetto.files import read_json, sha256, write_json

RECORD = ".affetto-lines.json"  # {file name: [key of the request, SHA-256 of the file]}
JOURNAL = ".affetto-lines.journal"  # [file name, key, SHA-256] for each line written since


class LineRecord:
    """Entries are appended to a journal, and merged into the record once, at the end of a run.

    An entry is appended before its file is renamed into place, and earlier entries stay valid. A
    run that is killed at any point therefore leaves no file unrecorded.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._keys: dict[str, dict[str, str]] = defaultdict(dict)  # by file name, then by hash
        self._hashes: dict[str, tuple[tuple[int, ...], str]] = {}  # by file name, with its stat
        self._read_entries()

    def get_key(self, name: str) -> str | None:
        """Return the key that file `name` was made from; None if it is missing, foreign or edited."""
        path = self._directory / name
        if name not in self._keys or not path.is_file():
            return None
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if name not in self._hashes or self._hashes[name][0] != version:
            self._hashes[name] = version, sha256(path)
        return self._keys[name].get(self._hashes[name][1])

    def is_unchanged(self, path: Path) -> bool:
        return self.get_key(path.relative_to(self._directory).as_posix()) is not None

    def add_entry(self, name: str, key: str, file_hash: str) -> None:
        # The newline comes first, to end an entry that a full disk cut short.
        with (self._directory / JOURNAL).open("a") as journal:
            journal.write("\n" + json.dumps([name, key, file_hash]))
        self._keys[name][file_hash] = key

    def merge_journal(self) -> None:
        """Rewrite the record with the entry that matches each file, and delete the journal."""
        if not (self._directory / JOURNAL).exists():
            return
        self._read_entries()  # another table may share the directory
        record = {}
        for name, keys in self._keys.items():
            file_hash = next(reversed(keys))
            if len(keys) > 1 and self.get_key(name):
                file_hash = self._hashes[name][1]
            record[name] = [keys[file_hash], file_hash]
        write_json(self._directory / RECORD, record, indent=None)
        (self._directory / JOURNAL).unlink(missing_ok=True)

    def _read_entries(self) -> None:
        """Skip whatever is damaged. The files that it recorded then need `--overwrite`."""
        with suppress(OSError, ValueError, TypeError, AttributeError):
            for name, (key, file_hash) in read_json(self._directory / RECORD).items():
                self._keys[name] |= {str(file_hash): key}
        with suppress(OSError), (self._directory / JOURNAL).open("rb") as journal:
            for line in journal:
                with suppress(ValueError, TypeError):
                    name, key, file_hash = map(str, json.loads(line))
                    self._keys[name][file_hash] = key


def is_unchanged_line(path: Path) -> bool:
    """Return whether the record in a directory above `path` has the present content of `path`."""
    path = path.resolve()
    return any(LineRecord(directory).is_unchanged(path) for directory in path.parents)
