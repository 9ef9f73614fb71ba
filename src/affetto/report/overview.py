"""The tables of every experiment."""

from collections.abc import Mapping

from affetto.report.tables import Table
from affetto.scoring.results import Results


def own_tables(results: Results, baselines: str) -> dict[str, Table]:
    """Those that have rows."""
    tables = [
        Table.of(
            "metrics", "Test split", {name: _marked(results, name) for name in results.metrics}
        ),
        Table.of("seeds", "Each training seed", results.seeds),
        Table.of("validation", "Validation losses", results.validation, ".4f"),
        Table.of("differences", f"Differences from {baselines}", results.differences, "+.4f"),
        Table.of("free", "Free sentences", results.free_sentences),
        *(
            Table.of(f"sweep-{name}", f"The strength dial of {name}", rows)._replace(corner="α")
            for name, rows in results.sweep.items()
        ),
    ]
    return {table.name: table for table in tables if table.rows}


def _marked(results: Results, system: str) -> Mapping[str, Mapping]:
    return {
        metric: cell | {"best": results.winner(metric, results.metrics) == system}
        for metric, cell in results.cells(system).items()
    }
