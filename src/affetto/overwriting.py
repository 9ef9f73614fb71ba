"""The overwrite rule: a command replaces only a file that Affetto wrote and that is unchanged since.

The SHA-256 of each output is recorded under its absolute path in the user's state directory, so
nothing is added to the file or to its directory.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from affetto.errors import AffettoError
from affetto.files import atomic, sha256

MAX_LISTED_PATHS = 20


def record_output(path: Path) -> None:
    """Record that Affetto wrote the present content of `path`."""
    # With a read-only home directory the output is still valid; replacing it then needs the flag.
    with suppress(OSError), atomic(_get_record_path(path)) as temporary_path:
        temporary_path.write_text(sha256(path))


def is_unchanged_output(path: Path) -> bool:
    """Return whether `path` has the content that `record_output` last recorded for it."""
    try:
        return _get_record_path(path).read_bytes() == sha256(path).encode()
    except OSError:
        return False


def check_replaceable(
    outputs: Iterable[Path],
    *,
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
    is_unchanged: Callable[[Path], bool] = is_unchanged_output,
) -> None:
    """Raise `AffettoError` unless every path in `outputs` may be written. Call it before any is.

    Args:
        outputs: Files that the command will write. A missing or empty file is always accepted.
        inputs: Files that the command reads. These are refused even with `overwrite`.
        overwrite: The value of the command's `--overwrite` flag.
        is_unchanged: Tests an existing file, for a command that keeps its own record of hashes.
    """
    existing = [path for path in outputs if path.exists()]
    input_ids = {_get_file_id(path) for path in inputs if path.exists()}
    for path in existing:
        if not path.is_file():
            raise AffettoError(f"The output {path} exists and is not a file. Choose another path.")
        if _get_file_id(path) in input_ids:
            raise AffettoError(f"The output {path} is also an input. Choose another output path.")
    if overwrite:
        return
    if protected := [path for path in existing if path.stat().st_size and not is_unchanged(path)]:
        raise AffettoError(
            "Nothing was written, because Affetto did not write these files or they have changed "
            f"since. Choose another output path, or pass --overwrite.{format_paths(protected)}"
        )


def format_paths(paths: Sequence[Path]) -> str:
    """Return the first `MAX_LISTED_PATHS` paths as indented lines, to append to a message."""
    lines = [str(path) for path in paths[:MAX_LISTED_PATHS]]
    if len(paths) > MAX_LISTED_PATHS:
        lines.append(f"and {len(paths) - MAX_LISTED_PATHS} more")
    return "".join(f"\n  {line}" for line in lines)


def _get_record_path(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    return user_state_path("affetto") / "outputs" / name


def _get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
