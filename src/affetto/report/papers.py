"""Our figures in the layout of a paper's tables, with its own beside them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from affetto.report.listening import present_rows
from affetto.report.tables import Cell, Row, Table
from affetto.scoring.results import Results

RATED = (
    "naturalness",
    "similarity",
    "emotion",
    "intensity",
    "correlation",
    "error",
    "preference",
    "accuracy",
)
Figures = dict[str, dict[str, Any]]  # by a row's key, then a column's


def gathered(
    results: Results, tempo: Mapping[str, Any], timing: Mapping[str, Any], tests: Mapping[str, Any]
) -> Figures:
    """A row's key is a system, or one with an emotion and a strength, as in "matcha_dtrf sad 1.2"."""
    figures: Figures = defaultdict(dict)
    for system in results.metrics:
        figures[system] |= results.cells(system) | timing.get(system, {}).get("figures", {})
        for key, row in results.by_emotion[system].items():
            figures[f"{system} {key}"] |= row
        for key, row in tempo.get(system, {}).items():
            figures[f"{system} {key}"] |= {name: {"value": value} for name, value in row.items()}
    for question, condition, row in present_rows(tests):
        system, _, strength = condition.partition("@")
        for column, cell in row.items():
            figures[condition][f"{question} {column}"] = cell
            figures[f"{system} {column} {strength or 1}"][question] = cell
    return dict(figures)


def paper_tables(
    layouts: Path, names: Sequence[str], figures: Figures, results: Results
) -> Iterator[Table]:
    for name, layout in YAML(typ="safe").load(layouts).items():
        if name.rstrip("abc") in names:
            yield _filled(name, layout, figures, results)


def _filled(name: str, layout: Mapping[str, Any], figures: Figures, results: Results) -> Table:
    keys, labels, forms = zip(*layout["columns"], strict=True)
    given = [(group, *row) for group, own in layout["groups"].items() for row in own]
    winners = {key: results.winner(key, [row[2] for row in given]) for key in keys}
    rows = []
    for group, label, source, *published in given:
        cells = []
        for key, theirs in zip(keys, published, strict=True):
            absent = "no ratings" if key.split()[0] in RATED else "not run"
            own = figures.get(source, {}).get(key, {})
            best = winners[key] == source
            cells.append(Cell(**own, best=best, absent=absent if theirs else "–", published=theirs))
        rows.append(Row(label, cells, group))
    return Table(
        name, layout["title"], list(labels), list(forms), rows, notes=layout.get("notes", [])
    )
