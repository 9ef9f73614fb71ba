"""Queries of the git repository that holds a directory, and keeping private paths out of it."""

import os
import re
import subprocess
from pathlib import Path


def run_git(directory: Path, *arguments: str | Path) -> str | None:
    """Return git's standard output, or None if it fails, as it does outside a repository."""
    # An optional lock on the index would make the user's own git command fail during a run.
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", directory, *arguments]
    try:
        process = subprocess.run(command, capture_output=True)
    except FileNotFoundError:
        return None
    return None if process.returncode else os.fsdecode(process.stdout).removesuffix("\n")


def exclude_from_git(path: Path) -> None:
    """Make `git add -A` skip `path` in the repository that contains it, if there is one.

    The pattern goes into `.git/info/exclude`, since the path is specific to this machine.
    """
    path = path.resolve()
    prefix = run_git(path.parent, "rev-parse", "--show-prefix")
    exclude_path = run_git(path.parent, "rev-parse", "--git-path", "info/exclude")
    if prefix is None or exclude_path is None:
        return
    escaped = re.sub(r"[\\*?\[ ]", r"\\\g<0>", f"/{prefix}{path.name}")
    pattern = os.fsencode(re.sub(r"[\r\n]", "?", escaped))
    exclude_file = path.parent / exclude_path
    exclude_file.parent.mkdir(exist_ok=True)
    with exclude_file.open("a+b") as file:
        file.seek(0)
        if pattern not in file.read().splitlines():
            file.write(b"\n" + pattern + b"\n")
