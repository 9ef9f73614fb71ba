"""`affetto check` and `affetto doctor`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from affetto.errors import AffettoError


def check(
    path: Path,
    as_json: Annotated[bool, typer.Option("--json", help="Every clip, as JSON.")] = False,
) -> None:
    """Read a corpus, show what it holds and what is left out, and fail if a run would."""
    from affetto.pipeline.corpus_check import check_corpus

    report = check_corpus(path.expanduser())
    listing = json.dumps(report.as_json()) if as_json else report.as_text()
    encoding = sys.stdout.encoding  # which may lack a character of a file's name
    print(listing.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    if report.error:
        raise AffettoError(report.error)


def doctor() -> None:
    """Check what the active experiment needs, and say how to mend each fault."""
    from affetto.pipeline.doctor import examine

    faults = 0
    for finding in examine():
        faults += not finding.sound
        print(
            f"{'ok' if finding.sound else 'FAIL':5}{finding.subject}: {finding.message}", flush=True
        )
    if faults:
        raise AffettoError(f"{faults} of the checks failed.")
