"""Hashes of content, remembered for as long as a file's size and times stay the same."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from affetto.corpus.settings import AUDIO_SUFFIXES
from affetto.files import read_json, sha256, visible_files, write_json
from affetto.places import home

FILES_HASHED_QUIETLY = 10_000


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _cache(kind: str, root: Path) -> Path:
    return home() / ".affetto/cache" / f"{digest([kind, str(root.absolute())])}.json"


def _read_cache(path: Path) -> Any:
    """Return the content of a cache file, or None if it is missing or damaged."""
    try:
        return read_json(path)
    except OSError, ValueError:
        return None


def remembered(
    compute: Callable[[Path], Any], root: Path, names: Iterable[str], *, scope: str = ""
) -> dict[str, Any]:
    """`compute` of each named file under `root`, from the cache where the file is unchanged.

    Callers that select different files of one `root` pass different values of `scope`.
    """
    cache, prefix = _cache(compute.__name__ + scope, root), f"{root}/"
    known = _read_cache(cache)
    if not isinstance(known, dict):
        known = {}
    versions = {}
    stale = []
    for name in names:
        stat = os.stat(prefix + name if name else root)  # pathlib is several times slower
        versions[name] = version = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        entry = known.get(name)
        if not (isinstance(entry, list) and len(entry) == 2 and entry[0] == version):
            stale.append(name)
    if len(stale) > FILES_HASHED_QUIETLY:
        print(f"Hashing {len(stale):,} files in {root}, once", file=sys.stderr)
    known |= {name: [versions[name], compute(root / name)] for name in stale}
    if stale:
        write_json(cache, {name: known[name] for name in versions}, indent=None)
    return {name: known[name][1] for name in versions}


def file_digest(path: Path) -> str:
    return remembered(sha256, path, [""])[""][:16]


class Survey(NamedTuple):
    digest: str  # of a folder's names and bytes, wherever it is
    clips: int


class FileSelection(NamedTuple):
    """The files of a directory that its reader uses. Only these enter a job's key."""

    name: str  # distinguishes the caches of one directory
    select: Callable[[Sequence[str]], list[str]]  # takes and returns relative paths


def survey(folder: Path, selection: FileSelection, trusting: bool = False) -> Survey:
    """With `trusting`, the last one made: on a shared disk, even listing a corpus takes minutes."""
    last = _cache(f"survey {selection.name}", folder)
    match _read_cache(last) if trusting else None:
        case [str(last_digest), int(clip_count)]:
            return Survey(last_digest, clip_count)
    broken_links: list[str] = []
    files = list(visible_files(folder, broken_links=broken_links))
    selected = selection.select(files + broken_links)
    missing = set(broken_links)
    readable = (name for name in selected if name not in missing)
    hashes = remembered(sha256, folder, readable, scope=selection.name)
    hashes |= dict.fromkeys(missing.intersection(selected), "broken link")
    found = Survey(digest(hashes), sum(name.lower().endswith(AUDIO_SUFFIXES) for name in hashes))
    write_json(last, found)
    return found
