"""The record of a scored run: in the workspace, a commit, a DVC experiment or MLflow."""

import re

from affetto.errors import AffettoError
from affetto.pipeline.job import folder_of
from affetto.pipeline.redaction import redact_credentials
from affetto.scoring.comparison import Record

RECORD = folder_of("report", "") / "record.json"
WORKSPACE = "workspace"


def is_mlflow_run(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", name))


def records(a: str, b: str) -> tuple[Record, Record]:
    """An MLflow run is of one system, so the other side is cut down to match."""
    pair = [_record(a), _record(b)]
    systems = [next(iter(r.scores)) for r, n in zip(pair, (a, b), strict=True) if is_mlflow_run(n)]
    if systems:
        from affetto.pipeline.tracking import redact_record

        # Otherwise a path that the store holds redacted would differ from the other side's.
        pair = [Record(**redact_record(dict(record))) for record in pair]
    if len(systems) == 1:
        systems *= 2
    if systems and all(name in record.scores for name, record in zip(systems, pair, strict=True)):
        called = " → ".join(dict.fromkeys(systems))
        pair = [record.only(name, called) for name, record in zip(systems, pair, strict=True)]
    return pair[0], pair[1]


def _record(name: str) -> Record:
    if is_mlflow_run(name):
        from affetto.pipeline.tracking import read_record

        return Record.of_json(read_record(name))
    if name != WORKSPACE:
        return Record.of_json(_from_dvc(name))
    if not RECORD.exists():
        raise AffettoError("The workspace has no results to compare. Type `affetto run` first.")
    return Record.of_json(RECORD.read_bytes())


def _from_dvc(revision: str) -> bytes:
    from dvc.api import read
    from dvc.exceptions import DvcException
    from scmrepo.exceptions import SCMError

    try:
        return read(RECORD.as_posix(), repo=".", rev=revision, mode="rb")
    except (DvcException, SCMError, OSError) as error:
        cause = " ".join(redact_credentials(str(error)).split())
        raise AffettoError(
            f"'{revision}' is no commit or DVC experiment with results here "
            f"({cause[:200]}). A commit has them if it followed `dvc repro`; "
            "`dvc fetch --all-commits` brings them from a remote."
        ) from error
