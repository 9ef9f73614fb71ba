"""The overwrite rule under `results/`: a run deletes only unchanged files that a run wrote.

Stamps cannot say alone which files those are, since Snakemake deletes a stamp before it reruns the
job, and `dvc checkout` replaces it. So each job directory also has an inventory under `.affetto/`,
with every hash that a job has written under each file name.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, unquote

from affetto.errors import AffettoError
from affetto.files import read_json, sha256, visible_files, write_json
from affetto.overwriting import format_paths
from affetto.pipeline.corpus_audio import is_corpus_audio
from affetto.pipeline.digests import remembered
from affetto.pipeline.job import Job
from affetto.pipeline.stamps import read_job_stamp, read_stamp
from affetto.pipeline.workspace import state
from affetto.progress import log
from affetto.shards import PATTERN
from affetto.voice.files import STAMP_PATTERN

# Relative to the working directory: DVC's temporary copy of a workspace has results of its own.
INVENTORIES = Path(".affetto/inventories")


def hash_files(directory: Path, names: Iterable[str]) -> dict[str, str]:
    """Return the SHA-256 of each of the named files that exists."""
    existing = [name for name in names if os.path.isfile(f"{directory}/{name}")]
    return remembered(sha256, directory, existing)


def list_changed_outputs(directory: Path) -> list[str]:
    """Return the outputs in the stamp of `directory` that are missing or have another hash."""
    expected = read_stamp(directory).get("outputs", {})
    actual = hash_files(directory, expected)
    return [name for name in expected if actual.get(name) != expected[name]]


def check_outputs(jobs: Iterable[Job]) -> None:
    """Raise `AffettoError` if one of `jobs` has no stamp, or outputs that do not match it."""
    damaged = {job.folder: names for job in jobs if (names := _list_damaged_outputs(job))}
    if damaged:
        directory, names = next(iter(damaged.items()))
        others = [other / names[0] for other, names in damaged.items() if other != directory]
        raise AffettoError(
            f"{directory / names[0]} is missing, or was changed after its job wrote it. Move or "
            f"delete {directory} and run again; or, if DVC tracks the file, restore it with "
            "`dvc checkout --force FILE`."
            + (f" The same applies to:{format_paths(others)}" if others else "")
        )


def _list_damaged_outputs(job: Job) -> list[str]:
    if not job.stamp.exists():
        return [job.stamp.name]
    changed = list_changed_outputs(job.folder)
    audio = [name for name in changed if is_corpus_audio(job.step, name)]
    # Corpus audio that is absent, or left from another commit, is rebuilt when a job needs it.
    inventory = _read_inventory(job.folder) if audio else {}
    actual = hash_files(job.folder, audio)
    rebuildable = {n for n in audio if n not in actual or actual[n] in inventory.get(n, ())}
    return [name for name in changed if name not in rebuildable]


def add_to_inventory(directory: Path, hashes: Mapping[str, str]) -> None:
    """Record that a job wrote files with these hashes in `directory`."""
    inventory = _read_inventory(directory)
    if new := {name: sha for name, sha in hashes.items() if sha not in inventory.get(name, ())}:
        inventory |= {name: [*inventory.get(name, ()), sha] for name, sha in new.items()}
        write_json(_get_inventory_path(directory), inventory, indent=None)


def list_inventoried_directories() -> list[Path]:
    return [Path(unquote(path.stem)) for path in INVENTORIES.glob("[!.]*.json")]


def install_outputs(source: Path, directory: Path, names: Iterable[str]) -> dict[str, str]:
    """Move the named files from `source` into `directory`, and return their hashes.

    A file that is in the way, and is not an unchanged output, moves to `.affetto/displaced/`.
    """
    names = sorted(names)
    _delete_unchanged_outputs(directory, names)
    _displace_files([directory / name for name in names if _is_conflict(source, directory, name)])
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source / name, directory / name)
        os.utime(directory / name)  # a step may have copied it with its earlier time
    hashes = hash_files(directory, names)
    add_to_inventory(directory, hashes)
    return hashes


def remove_outputs(directory: Path) -> None:
    """Delete the stamp and the unchanged outputs in `directory`, and it too if nothing remains."""
    if stamp := read_job_stamp(directory):
        add_to_inventory(directory, stamp["outputs"])
        (directory / f"{stamp['key']}.done").unlink(
            missing_ok=True
        )  # first: it vouches for the rest
    _delete_unchanged_outputs(directory, _read_inventory(directory))
    _get_inventory_path(directory).unlink(missing_ok=True)
    _remove_if_empty(directory)


def replace_outputs(source: Path, directory: Path) -> dict[str, str]:
    """Make the files in `source` the outputs in `directory`, and return their hashes."""
    remove_outputs(directory)
    _displace_files(
        list(directory.glob(STAMP_PATTERN))
    )  # of a user's copy of another job's directory
    directory.mkdir(parents=True, exist_ok=True)
    return install_outputs(source, directory, visible_files(source))


def remove_job_directory(directory: Path) -> None:
    """Remove the outputs of a job that the experiment no longer has."""
    remove_outputs(directory)
    if directory.match(PATTERN):
        _displace_files(
            [directory] if directory.exists() else []
        )  # it would still be read as a shard
        _remove_if_empty(directory.parent)


def _delete_unchanged_outputs(directory: Path, names: Iterable[str]) -> None:
    inventory = _read_inventory(directory)
    actual = hash_files(directory, [name for name in names if name in inventory])
    unchanged = [Path(name) for name, sha in actual.items() if sha in inventory[name]]
    for path in unchanged:
        (directory / path).unlink()
    for parent in sorted({p for path in unchanged for p in path.parents[:-1]}, reverse=True):
        _remove_if_empty(directory / parent)


def _is_conflict(source: Path, directory: Path, name: str) -> bool:
    path = directory / name
    return os.path.lexists(path) and not (path.is_file() and sha256(path) == sha256(source / name))


def _displace_files(paths: list[Path]) -> None:
    if not paths:
        return
    destination = state() / "displaced" / f"{datetime.now():%Y%m%d-%H%M%S-%f}"
    for path in paths:
        (destination / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, destination / path)
    log.warning(
        "These were edited, or not written by a run, so they were moved to %s:%s",
        destination,
        format_paths(paths),
    )


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def _get_inventory_path(directory: Path) -> Path:
    return INVENTORIES / f"{quote(directory.as_posix(), safe='')}.json"


def _read_inventory(directory: Path) -> dict[str, list[str]]:
    try:
        return read_json(_get_inventory_path(directory))
    except FileNotFoundError, ValueError:  # then no file counts as an output, and none is deleted
        return {}
