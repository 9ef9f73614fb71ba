"""The user's two folders: the workspace, and the cache that all workspaces share."""

import os
from pathlib import Path

from platformdirs import user_cache_path

REHEARSAL = Path(".affetto/rehearsal")


def rehearsing() -> bool:
    return Path.cwd().match(REHEARSAL.as_posix())


def home() -> Path:
    """The workspace; or, in a rehearsal or in DVC's temporary copy of one, the original."""
    if rehearsing():
        return Path.cwd().parents[1]
    return Path(os.environ.get("DVC_ROOT") or ".").absolute()


def from_home(written: str) -> Path:
    """A path as a user writes it in a settings file."""
    return home() / Path(written).expanduser()


def cache() -> Path:
    return user_cache_path("affetto", ensure_exists=True)


def transcripts_file() -> Path:
    return home() / "transcripts.csv"
