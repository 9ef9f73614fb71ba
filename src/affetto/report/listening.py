"""The listening tests' tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from affetto.report.tables import Table

TITLES = {
    "correlation": "Spearman’s correlation with the reference, and its Fisher-z mean",
    "error": "absolute error from the reference",
}
CORRELATION_NOTE = (
    "Each distinct reference clip is one point; p is from a two-sided permutation test. An emotion "
    "has no correlation if it has fewer than three references, or if either side's mean ratings "
    "are all equal."
)


def listening_tables(name: str, test: Mapping[str, Any]) -> Iterator[Table]:
    for number, (question, rows) in enumerate(test["tables"].items(), 1):
        against = "no preference" if test["design"] == "cmos" else test["against"]
        statistic, _, subject = question.partition(" of ")
        if statistic in TITLES:
            title = f"{name}: {TITLES[statistic]}" + (f" ({subject})" if subject else "")
            notes = [CORRELATION_NOTE] if statistic == "correlation" else []
        else:
            title = f"{name}: {question}"
            notes = [
                f"{test['listeners']} listeners. Intervals are Student’s, over listeners, limited to "
                f"the scale; p is Wilcoxon’s against {against}, with Holm’s correction."
            ]
        labelled = {
            row + " (earlier audio)" * _changed(row, test): own for row, own in rows.items()
        }
        yield Table.of(f"listening_{name}_{number}", title, labelled, ".2f")._replace(notes=notes)


def present_rows(tests: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each question and system whose very audio this run has. The largest test comes last."""
    for test in sorted(tests.values(), key=lambda test: test["listeners"]):
        for question, rows in test["tables"].items() if not test["imported"] else ():
            yield from (
                (question, row, own) for row, own in rows.items() if not _changed(row, test)
            )


def _changed(row: str, test: Mapping[str, Any]) -> bool:
    return any(system in test["changed"] for system in row.split(" vs "))
