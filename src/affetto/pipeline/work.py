"""What a step is given beside its arguments. None of it may change a result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Work(NamedTuple):
    out: Path  # an empty folder, which becomes the job's once the step returns
    scratch: Path  # an empty folder, which is then deleted
    checkpoint: Path  # survives a failure, for the next try with the same inputs
    threads: int
    watch: Callable[[list[dict[str, Any]]], None] = lambda _: None  # is shown training's history
