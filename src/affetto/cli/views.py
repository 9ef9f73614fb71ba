"""What `diff`, `score` and `voice` print."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tabulate import tabulate

if TYPE_CHECKING:
    from affetto.scoring.comparison import Comparison
    from affetto.scoring.intervals import Interval


def comparison_parts(comparison: Comparison, a: str, b: str) -> Iterator[str]:
    names = [a[:12], b[:12]]
    rows = [[name, *map(str, pair)] for name, pair in comparison.params.items()]
    yield _table(rows, ["parameter", *names]) if rows else "The parameters are the same."
    rows = [
        [
            system,
            metric,
            f"{change.before:.3f}",
            f"{change.after:.3f}",
            f"{change.difference['value']:+.3f} ({_format_bounds(change.difference, '+.3f')})",
        ]
        for system, changes in comparison.metrics.items()
        for metric, change in changes.items()
    ]
    if rows:
        yield _table(rows, ["system", "metric", *names, "change (paired 95% interval)"])
    if comparison.warnings:
        yield "\n".join(f"Note: {warning}" for warning in comparison.warnings)


def scores_text(metrics: dict[str, Interval], heading: str) -> str:
    rows = [[m, f"{own['value']:.3f}", _format_bounds(own, ".3f")] for m, own in metrics.items()]
    return _table(rows, ["metric", heading, "95% interval"])


def voice_parts(voice: dict[str, Any]) -> Iterator[str]:
    yield "\n".join(
        [" + ".join([voice["backbone"], *voice["adapters"]])]
        + [f"{kind.title()}: {', '.join(voice[kind])}" for kind in ("speakers", "emotions")]
    )
    rows = [
        [emotion, f"{own['steps'][own['usable'] - 1]['strength']:g}", own["limit"]]
        for emotion, own in voice["calibration"].items()
    ]
    yield (
        _table(rows, ["emotion", "strength at intensity 1", "limit"])
        if rows
        else "Its intensity is not calibrated."
    )
    yield (
        scores_text(voice["scores"], "test split")
        if voice["scores"]
        else "No report of it is beside it."
    )
    yield _table([[*source.values()] for source in voice["sources"]], ["from", "name", "terms"])


def pending_text(rows: list[tuple[str, str]]) -> str:
    return _table(rows, ["will run", "because"]) if rows else "Nothing will run: all is up to date."


def _format_bounds(interval: Interval, number_format: str) -> str:
    if "no_interval" in interval:
        return f"no interval: {interval['no_interval']}"
    return f"{interval['low']:{number_format}} to {interval['high']:{number_format}}"


def _table(rows: list, headers: list[str]) -> str:
    return tabulate(rows, headers, disable_numparse=True)
