"""CSV files in which text stays text."""

import csv
from collections.abc import Iterable
from pathlib import Path

from affetto.files import atomic

FORMULA_STARTS = "=", "+", "-", "@"


def write_csv(
    path: Path, rows: Iterable[Iterable[object]], escaped: tuple[str, ...] = FORMULA_STARTS
) -> None:
    """With a byte-order mark, without which Excel misreads UTF-8."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(escaped) else cell

    with atomic(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(inert, row) for row in rows)
