"""`affetto diff` and `affetto score`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer


def diff(
    a: Annotated[str | None, typer.Argument(metavar="[A]")] = None,
    b: Annotated[str, typer.Argument(metavar="[B]")] = "workspace",
) -> None:
    """Compare two commits, DVC experiments or MLflow runs; or show what will rerun, and why."""
    from affetto.cli import views

    if a is None:
        from affetto.pipeline.pending import pending
        from affetto.pipeline.plan import Plan

        print(views.pending_text(pending(Plan.active())))
    else:
        from affetto.pipeline.history import records
        from affetto.scoring.comparison import compare

        print("\n\n".join(views.comparison_parts(compare(*records(a, b)), a, b)))


def score(
    reference: Annotated[Path, typer.Option(help="A folder of recordings.")],
    synthesis: Annotated[
        Path, typer.Option(help="A folder of speech, named as the recordings are.")
    ],
    metrics: str = "mcd,log_f0_rmse",
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Score any folder of audio against recordings."""
    from affetto.cli import views
    from affetto.scoring.folders import score_folders

    names = [name.strip().lower() for name in metrics.split(",")]
    scored = score_folders(reference.expanduser(), synthesis.expanduser(), names)
    for file in scored.unpaired:
        print(f"Not scored, since it has no partner: {file}", file=sys.stderr)
    for file in scored.failed:
        print(f"Scored as a failure, since it is silent: {file}", file=sys.stderr)
    print(
        json.dumps(scored.metrics)
        if as_json
        else views.scores_text(scored.metrics, f"mean of {scored.pairs}")
    )
