"""What `affetto gc` may delete from the model store."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from filelock import Timeout

from affetto.pipeline import store
from affetto.pipeline.job import Job
from affetto.pipeline.outputs import list_changed_outputs
from affetto.pipeline.stamps import find_job_directories, read_stamp
from affetto.pipeline.workspace import state
from affetto.places import home

ENTRY_NAME = re.compile(
    r"[a-z]+-(?P<key>[0-9a-f]{16})-[0-9a-f]{8}"
    r"(?:(?P<replaced>-replaced-[0-9a-f]{6})|\.safetensors|\.keep|-scratch)?"
)


def list_unused(jobs: Collection[Job]) -> list[Path]:
    """Return the models, checkpoints and staging directories that no job would use.

    The keys of `jobs` depend on the corpus as it looks now, which may be on an unmounted disk. So
    the keys under `results/`, and the key with which each job last started, count as used too.
    """
    keys = {job.key for job in jobs}
    keys |= {read_stamp(directory)["key"] for directory in find_job_directories()}
    keys |= {path.read_text() for path in map(store.get_attempt_path, jobs) if path.exists()}
    return sorted(
        path
        for path, name in _find_entries()
        if name["replaced"] or not (name["key"] in keys or _is_running(name["key"]))
    )


def has_user_changes(path: Path) -> bool:
    """Return whether a stored model holds a file that was edited or added after it was stored."""
    if path.parent.name != "models":
        return False
    names = {file.relative_to(path).as_posix() for file in path.rglob("*") if not file.is_dir()}
    if not (stamp := store.read_entry_stamp(path)):
        return bool(names)
    unchanged = stamp["outputs"].keys() - list_changed_outputs(path)
    return bool(names - unchanged - {f"{stamp['key']}.done"})


def describe_entry(path: Path) -> str:
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    label = store.read_entry_stamp(path).get("job", "unfinished")
    return f"{size / 1e6:7.1f} MB  {label:24} {path.relative_to(home())}"


def _find_entries() -> Iterator[tuple[Path, re.Match[str]]]:
    for kind in ("models", "checkpoints", "drafts"):
        for path in state().glob(f"{kind}/*"):
            if name := ENTRY_NAME.fullmatch(path.name):
                yield path, name


def _is_running(key: str) -> bool:
    """A job of a queued DVC experiment has another key, and shares this store."""
    try:
        with store.lock(key).acquire(blocking=False):
            return False
    except Timeout:
        return True
