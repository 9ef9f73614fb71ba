"""Every trained model, kept outside the results until `affetto gc`."""

import shutil
import uuid
from pathlib import Path
from typing import Any

from filelock import FileLock

from affetto.errors import AffettoError
from affetto.files import sha256, visible_files
from affetto.pipeline.digests import digest
from affetto.pipeline.job import STORED_STEPS, Job
from affetto.pipeline.outputs import list_changed_outputs
from affetto.pipeline.stamps import read_stamp, write_stamp
from affetto.pipeline.workspace import state


def lineage(job: Job) -> str:
    """Return a name for `job` with the present content of all its inputs.

    The key is not enough: a dependency that is forced to rerun, with another library version for
    example, keeps its key and may write other files.
    """
    outputs = [read_stamp(need.folder).get("outputs") for need in job.needs]
    return f"{job.step}-{job.key}-{digest(outputs)[:8]}"


def lock(name: str) -> FileLock:
    return FileLock(state() / "locks" / name)


def checkpoint(job: Job) -> Path:
    return state() / "checkpoints" / f"{lineage(job)}.safetensors"


def get_attempt_path(job: Job) -> Path:
    """Return the file that holds the key with which a job of this name was last started."""
    return state() / "attempts" / digest(job.label)


def add_model(job: Job, source: Path, stamp_fields: dict[str, Any]) -> Path:
    """Move a model that was just trained in `source` into the store, and return its entry.

    This is a rename, so the model is safe even if the disk has no room for its copy in `results/`.
    """
    hashes = {name: sha256(source / name) for name in sorted(visible_files(source))}
    write_stamp(job, source, stamp_fields | {"outputs": hashes})
    entry = state() / "models" / stamp_fields["lineage"]
    entry.parent.mkdir(exist_ok=True)
    with lock(f"{entry.name}.keep"):
        if entry.exists():
            _set_aside(entry)
        source.rename(entry)
    return entry


def keep(folder: Path) -> None:
    """Copy a finished model into the store, unless it is there. Other results are passed over."""
    stamp = read_stamp(folder)
    if not stamp or stamp["inputs"]["step"] not in STORED_STEPS:
        return
    entry = state() / "models" / stamp["lineage"]
    with lock(f"{entry.name}.keep"):
        if entry.exists() and read_entry_stamp(entry).get("outputs") != stamp["outputs"]:
            _set_aside(entry)  # the same job, trained elsewhere
        if not entry.exists():
            draft = state() / "drafts" / f"{entry.name}.keep"
            copy_files(folder, draft, [*stamp["outputs"], f"{stamp['key']}.done"])
            entry.parent.mkdir(exist_ok=True)
            draft.rename(entry)


def copy_files(source: Path, staging_directory: Path, names: list[str]) -> None:
    """Empty `staging_directory`, and copy into it those of the named files that exist."""
    shutil.rmtree(staging_directory, ignore_errors=True)
    staging_directory.mkdir(parents=True)
    for name in names:
        if (source / name).is_file():
            (staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, staging_directory / name)


def find(job: Job) -> Path | None:
    entry = state() / "models" / lineage(job)
    if entry.exists() and (not read_entry_stamp(entry) or list_changed_outputs(entry)):
        _set_aside(entry)
    return entry if entry.exists() else None


def read_entry_stamp(entry: Path) -> dict[str, Any]:
    """Return the stamp of a stored model, or an empty one if it is missing or damaged."""
    try:
        return read_stamp(entry)
    except AffettoError:
        return {}


def retire(job: Job) -> None:
    """Make the job train afresh. Its earlier models stay, under other names."""
    for entry in list(state().glob(f"models/{job.step}-{job.key}-????????")):
        _set_aside(entry)


def _set_aside(entry: Path) -> None:
    entry.rename(f"{entry}-replaced-{uuid.uuid4().hex[:6]}")
