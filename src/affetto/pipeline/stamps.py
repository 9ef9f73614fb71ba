"""A finished job's stamp, `<key>.done`: what went in, and the hash of each file that came out."""

import os
import platform
import sys
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from affetto.errors import AffettoError
from affetto.files import read_json, write_json
from affetto.git import run_git
from affetto.pipeline.job import FOLDERS, Job, folder_of
from affetto.pipeline.workspace import PARAMS, RESULTS
from affetto.shards import PATTERN
from affetto.voice.files import STAMP_PATTERN

FORMAT = 1
LIBRARIES = ("torch", "numpy", "librosa", "transformers", "onnxruntime", "phonemizer", "sklearn")
MTIME_RESOLUTION_SECONDS = 2  # of the coarsest file systems


def read_stamp(folder: Path) -> dict[str, Any]:
    """Empty if no job has finished there."""
    for path in folder.glob(STAMP_PATTERN):
        try:
            return read_json(path)
        except ValueError as error:
            raise AffettoError(
                f"{path} is damaged. Delete it, and the job will run again."
            ) from error
    return {}


def read_job_stamp(directory: Path) -> dict[str, Any]:
    """Return the stamp only if its job wrote it in `directory`; a user's copy gives an empty one."""
    with suppress(AffettoError, LookupError, TypeError):
        stamp = read_stamp(directory)
        step, _, name = stamp["job"].partition(" ")
        if folder_of(step, name) == directory:
            return stamp
    return {}


def find_job_directories() -> Iterator[Path]:
    """Yield each directory under `results/` in which a job of any experiment has finished."""
    for template in FOLDERS.values():
        for name in ("*", f"*/{PATTERN}") if "{name}" in template else ("",):
            paths = RESULTS.glob(f"{template.format(name=name)}/{STAMP_PATTERN}")
            yield from filter(read_job_stamp, {path.parent for path in paths})


def order_stamp_mtimes(jobs: Iterable[Job]) -> None:
    """Make a stamp older than one of its inputs exactly when that input was rebuilt after it.

    That is Snakemake's test for a stale job, and `dvc checkout` writes stamps in arbitrary order.
    Stamps keep realistic times, because scratch file systems delete files by age.
    """
    stamps = {job: read_stamp(job.folder) for job in jobs if job.stamp.exists()}
    mtimes = {job: job.stamp.stat().st_mtime for job in stamps}
    current = {job for job in stamps if is_current(job, stamps)}
    if all(
        (job in current) == all(mtimes.get(need, 0) <= mtimes[job] for need in job.needs)
        for job in stamps
    ):
        return
    now = time.time()
    for job in stamps:
        mtime = now if job in current else min(mtimes[job], now - MTIME_RESOLUTION_SECONDS)
        os.utime(job.stamp, (now, mtime))


def is_current(job: Job, stamps: Mapping[Job, dict[str, Any]]) -> bool:
    """Whether it was built on the very results that `stamps` are of."""
    return all(
        stamps[need]["id"] in stamps[job]["built_on"] for need in job.needs if need in stamps
    )


def get_git_state() -> dict[str, Any]:
    """Return the `commit` at HEAD, and whether the workspace is `dirty`; both None outside git.

    It is dirty if a tracked file differs from that commit, or `params.yaml` or `transcripts.csv`
    is untracked. `dvc.lock` does not count, since `dvc repro` rewrites it between stages.
    """
    status = run_git(Path(), "status", "--porcelain", "--untracked-files=no")
    untracked = run_git(Path(), "ls-files", "--others", PARAMS, "transcripts.csv")
    changed = [line for line in (status or "").splitlines() if not line.endswith("dvc.lock")]
    return {
        "commit": run_git(Path(), "rev-parse", "--verify", "--quiet", "HEAD"),
        "dirty": None if status is None else bool(changed or untracked),
    }


def describe_run(job: Job, lineage: str, git_state: dict[str, Any]) -> dict[str, Any]:
    """Return the stamp's fields that say how this process ran `job`."""
    loaded = [sys.modules[name] for name in LIBRARIES if name in sys.modules]
    return {
        "format": FORMAT,
        "key": job.key,
        "lineage": lineage,
        "inputs": job.inputs,
        "size": job.size,
        **git_state,
        "versions": {"python": platform.python_version()}
        | {module.__name__: module.__version__ for module in loaded},
    }


def write_stamp(job: Job, directory: Path, fields: dict[str, Any]) -> None:
    """Write `fields` with a new id, and the ids of the stamps of the jobs that `job` needs."""
    built_on = [read_stamp(need.folder).get("id") for need in job.needs]
    identity = {"job": job.label, "id": uuid.uuid4().hex, "built_on": built_on}
    write_json(directory / job.stamp.name, fields | identity)
