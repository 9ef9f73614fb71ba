"""Keeping corpus audio and listeners' data out of git and DVC, unless `share` allows them."""

import filecmp
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from affetto.downloads.catalogue import CORPORA
from affetto.errors import AffettoError
from affetto.files import atomic
from affetto.git import exclude_from_git, run_git
from affetto.pipeline.corpus_audio import list_ignore_patterns
from affetto.pipeline.params import ShareSettings
from affetto.pipeline.workspace import read_params, read_site
from affetto.places import from_home, home, rehearsing

BLOCK_START = (
    "# Affetto maintains the lines from here to the end marker; see `share` in params.yaml."
)
BLOCK_END = "# End of Affetto's lines."
# An export of format 1 has workers' ids in its first column.
FORMAT_1_EXPORT_HEADER = (
    "listener,clip,system,question,value,emotion,against,choice,repeat,comment,audio,code,fault"
).encode("utf-8-sig")


def protect_private_data(share: ShareSettings) -> None:
    """Update the workspace's ignore rules, and report the private files that git tracks."""
    if rehearsing():  # its directory is ignored as a whole
        return
    _update_ignore_file(Path(".dvcignore"), [] if share.corpus_audio else list_ignore_patterns())
    corpus_directories = [] if share.corpus_audio else list(_find_corpus_directories())
    for directory in corpus_directories:
        exclude_from_git(directory)
    _check_untracked([*corpus_directories, *_ignore_listener_data(share)], will_change=False)


def protect_listening_tests(*, is_serving: bool) -> None:
    """Do the same for listeners' data alone. With `is_serving`, more of it is about to arrive."""
    _check_untracked(_ignore_listener_data(_read_share_settings()), will_change=is_serving)


def _ignore_listener_data(share: ShareSettings) -> list[Path]:
    """Make git ignore `listening/` and the tables of ids outside it. Return those paths."""
    directory = home() / "listening"
    if not directory.is_dir():
        return []
    # A rule inside the directory also holds when an earlier commit's .gitignore is checked out.
    _update_ignore_file(directory / ".gitignore", [] if share.listening_tests else ["*"])
    if share.listening_tests:
        return []
    tables = list(_find_listener_tables(directory))
    for table in tables:
        exclude_from_git(table)
    return [directory, *tables]


def _read_share_settings() -> ShareSettings:
    try:
        return read_params().share
    except AffettoError:  # a test can be served while params.yaml is being edited
        return ShareSettings()


def _find_corpus_directories() -> Iterator[Path]:
    """Yield the configured corpus directories that are inside the workspace."""
    site, workspace = read_site(), home().resolve()
    roots = [from_home(root) for root in (os.environ.get("AFFETTO_CORPORA"), site.corpora) if root]
    names = {*CORPORA, *(corpus.folder.lower() for corpus in CORPORA.values())}
    directories = [*map(from_home, site.corpus_paths.values())]
    directories += [path for root in roots for path in root.glob("*") if path.name.lower() in names]
    return (path for path in map(Path.resolve, directories) if workspace in path.parents)


def _find_listener_tables(listening_directory: Path) -> Iterator[Path]:
    """Yield the files that git would commit and that were imported as ratings, or hold ids."""
    originals = list(listening_directory.glob("*/original.csv"))
    names = run_git(home(), "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
    for path in filter(Path.is_file, (home() / name for name in names.split("\0"))):
        if path.is_relative_to(listening_directory) or path.is_symlink():
            continue
        with path.open("rb") as file:
            is_export = file.read(len(FORMAT_1_EXPORT_HEADER)) == FORMAT_1_EXPORT_HEADER
        if is_export or any(filecmp.cmp(path, original, shallow=False) for original in originals):
            yield path


def _check_untracked(paths: list[Path], *, will_change: bool) -> None:
    """Raise `AffettoError` if `git add -A` would commit new private data; else print a note.

    An ignore rule has no effect on a tracked file. The user must untrack it and commit in one step:
    while that removal is only staged, `dvc exp run` deletes the file.
    """
    tracked = [path for path in paths if run_git(home(), "ls-files", "--", path)]
    if not tracked:
        return
    names = shlex.join(os.path.relpath(path, home()) for path in tracked)
    message = (
        f"git tracks private files. Run `git rm -r --cached -- {names} && git commit -m 'Untrack "
        "private files'`, which leaves them on disk; or allow them under `share` in params.yaml. "
        "docs/privacy.md says how to remove them from earlier commits."
    )
    if will_change or run_git(home(), "status", "--porcelain", "-uno", "--", *tracked):
        raise AffettoError(message)
    print(f"Note: {message}", file=sys.stderr)


def _update_ignore_file(path: Path, patterns: list[str]) -> None:
    """Make `patterns` Affetto's block in the ignore file `path`, and keep the user's lines."""
    content = os.fsdecode(path.read_bytes()) if path.exists() else ""
    block = "\n".join([BLOCK_START, *patterns, BLOCK_END, ""]) if patterns else ""
    expression = rf"{re.escape(BLOCK_START)}.*?{re.escape(BLOCK_END)}\s*?(\n|\Z)"
    updated, count = re.subn(expression, lambda _: block, content, flags=re.DOTALL)
    if block and not count:
        updated = f"{content.rstrip('\n')}\n{block}" if content else block
    if updated != content:
        with atomic(path) as temporary_path:
            temporary_path.write_bytes(os.fsencode(updated))
