"""JSON, listing a folder, and files that appear whole or not at all."""

import hashlib
import json
import os
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from affetto.shards import shard_folders


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        with suppress(OSError):  # a private file stays private, where the file system has modes
            draft.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """The same for a new folder. It never takes the place of one that holds anything."""
    (draft := path.with_name(f".{uuid.uuid4().hex}")).mkdir(parents=True)
    try:
        yield draft
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(value, indent=indent, allow_nan=False) + "\n")


def read_rows(path: Path) -> list[dict[str, Any]]:
    """The rows of this file in the folder, or in all its shards."""
    files = [folder / path.name for folder in shard_folders(path.parent)]
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with atomic(path) as draft:
        draft.write_text("".join(json.dumps(row) + "\n" for row in rows))


def visible_files(
    folder: str | Path, prefix: str = "", *, broken_links: list[str] | None = None
) -> Iterator[str]:
    """Paths at any depth, through links, less hidden files such as macOS's `._` copies.

    The paths of links that have no target are appended to `broken_links`.
    """
    return _walk_directory(folder, prefix, (), [] if broken_links is None else broken_links)


def _walk_directory(
    directory: str | Path, prefix: str, link_parents: tuple[Path, ...], broken_links: list[str]
) -> Iterator[str]:
    """`link_parents` are the directories of the links followed so far, for detecting a cycle."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            path = prefix + entry.name
            if entry.is_symlink() and not os.path.exists(entry.path):
                broken_links.append(path)
            elif entry.is_file():
                yield path
            elif entry.is_dir():
                parents = link_parents
                if entry.is_symlink():
                    parents = (*link_parents, Path(directory).resolve())
                    target = Path(entry.path).resolve()
                    if any(parent.is_relative_to(target) for parent in parents):
                        continue
                yield from _walk_directory(entry.path, f"{path}/", parents, broken_links)


def escape_file_name(name: str) -> str:
    """Return `name` with each byte that is not UTF-8 as a hexadecimal escape, so it can be written."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
