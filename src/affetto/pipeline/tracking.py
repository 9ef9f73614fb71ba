"""MLflow runs: one for each trained model, with a child run for each evaluation of it.

A run is found again by its `identity` tag, a hash of its content. A complete run is never written to.
"""

import logging
import math
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from filelock import FileLock

from affetto.differences import differences, flattened
from affetto.errors import AffettoError
from affetto.pipeline.redaction import redact_credentials, redact_paths
from affetto.pipeline.workspace import state, tracking_server, tracking_uri

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # read as mlflow is imported
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import _artifact_repository_registry
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID, MLFLOW_RUN_NAME
from sqlalchemy.exc import SQLAlchemyError

from affetto.pipeline import mlflow_artifacts

History = list[dict[str, Any]]
RECORD = "record.json"
# ImportError is a missing driver for the database or for the artifact store.
STORE_ERRORS = (MlflowException, SQLAlchemyError, sqlite3.Error, ImportError, OSError)
MAX_MESSAGE_LENGTH = 300


class ModelRun(NamedTuple):
    name: str  # of the system
    identity: str  # hexadecimal hash of the trained model
    lineage: str  # of the training job, which may have started the run on a tracking server
    parameters: dict[str, Any]
    tags: dict[str, Any]
    history: History


class EvaluationRun(NamedTuple):
    model: ModelRun
    identity: str  # hexadecimal hash of the model, the evaluation settings and the scores
    tags: dict[str, Any]
    metrics: dict[str, float]
    audio: list[Path]
    record: dict[str, Any]  # for `affetto diff`; its "params" are the run's parameters


def log_runs(experiment: str, evaluations: Sequence[EvaluationRun]) -> dict[str, str]:
    """Log each evaluation and its model. Return the evaluation's run id by system name."""
    run_ids = {}
    try:
        with _open_client() as client:
            experiment_id = _get_or_create_experiment(client, experiment)
            for run in evaluations:
                parent_id = _log_model(client, experiment_id, run.model)
                run_ids[run.model.name] = _log_evaluation(client, experiment_id, parent_id, run)
    except STORE_ERRORS as error:
        raise AffettoError(
            f"Logging to MLflow failed: {_format_error(error)} The results are complete. "
            "Check the tracking server, or tracking_uri in config/site.yaml; then run again."
        ) from None  # the cause's message can contain credentials
    return run_ids


def log_progress(experiment: str, name: str, lineage: str, history: History, status: str) -> None:
    with _open_client() as client:
        experiment_id = _get_or_create_experiment(client, experiment)
        # A job that resumes goes on with its run; one that is forced to train again does not.
        started = _find_unclaimed_runs(client, experiment_id, lineage)
        run = next((run for run in started if run.info.status != "FINISHED"), None)
        run = run or client.create_run(experiment_id, tags={"lineage": lineage}, run_name=name)
        _log_curves(client, run, history)
        if status != run.info.status:
            client.update_run(run.info.run_id, status)


def read_record(run_id: str) -> bytes:
    """Return the record of an evaluation's run, or of the only evaluation of a model's run."""
    try:
        if is_workspace_store() and not _get_database_path().exists():
            raise FileNotFoundError("this workspace has no MLflow store")
        with _open_client() as client, TemporaryDirectory() as directory:
            run = client.get_run(run_id)
            if run.data.tags.get("run_type") == "model":
                run = _get_only_evaluation(client, run)
            return Path(client.download_artifacts(run.info.run_id, RECORD, directory)).read_bytes()
    except STORE_ERRORS as error:
        raise AffettoError(
            f"MLflow has no scored run {run_id} ({_format_error(error)}). Check its id, and "
            "tracking_uri in config/site.yaml. `affetto run -R track` logs the present results."
        ) from None


def is_workspace_store() -> bool:
    """Return whether runs go to the workspace's own database."""
    uri = tracking_uri()
    if not uri:
        return True
    database = mlflow_artifacts.get_sqlite_path(uri)
    return database is not None and database.resolve() == _get_database_path().resolve()


def _get_database_path() -> Path:
    return state() / mlflow_artifacts.WORKSPACE_DATABASE.name


def _format_error(error: Exception) -> str:
    return " ".join(redact_credentials(str(error), tracking_uri()).split())[:MAX_MESSAGE_LENGTH]


@contextmanager
def _open_client() -> Iterator[MlflowClient]:
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    # An editable install gets new code from git, but a new entry point only from pip.
    _artifact_repository_registry.register(
        mlflow_artifacts.SCHEME, mlflow_artifacts.create_repository
    )
    # Processes that create an SQLite store together can break it for good.
    with nullcontext() if tracking_server() else FileLock(state() / "locks" / "mlflow"):
        if is_workspace_store():
            client = MlflowClient(f"sqlite:///{_get_database_path()}")
            mlflow_artifacts.migrate_artifact_uris(_get_database_path())
            yield client
        else:
            yield MlflowClient(tracking_uri())


def _get_or_create_experiment(client: MlflowClient, name: str) -> str:
    if experiment := client.get_experiment_by_name(name):
        if experiment.lifecycle_stage != "active":
            raise AffettoError(
                f"The MLflow experiment '{name}' was deleted. Restore it with `mlflow experiments "
                f"restore -x {experiment.experiment_id}`, or change experiment in params.yaml."
            )
        return experiment.experiment_id
    artifact_root = mlflow_artifacts.ARTIFACT_ROOT if is_workspace_store() else None
    return client.create_experiment(name, artifact_root)


def _find_unclaimed_runs(client: MlflowClient, experiment_id: str, lineage: str) -> list[Run]:
    """Return the runs of a training job that do not yet belong to a system, newest first."""
    runs = client.search_runs([experiment_id], f"tags.lineage = '{lineage}'")
    return [run for run in runs if "identity" not in run.data.tags]


def _get_only_evaluation(client: MlflowClient, model: Run) -> Run:
    evaluations = client.search_runs(
        [model.info.experiment_id],
        f"tags.`{MLFLOW_PARENT_RUN_ID}` = '{model.info.run_id}' and tags.run_type = 'evaluation' "
        "and attributes.status = 'FINISHED'",
        order_by=["attributes.start_time ASC"],
    )
    if len(evaluations) == 1:
        return evaluations[0]
    subject = f"{model.info.run_id} is the run of the model {model.info.run_name}"
    if not evaluations:
        raise AffettoError(f"{subject}, which has no evaluation. Type `affetto run -R track`.")
    first_parameters = evaluations[0].data.params
    varying_names = sorted(
        {name for run in evaluations for name in differences(first_parameters, run.data.params)}
    )
    lines = []
    for run in evaluations:
        start_time = datetime.fromtimestamp(run.info.start_time / 1000, UTC)
        settings = "".join(f"  {name}={run.data.params.get(name)}" for name in varying_names)
        lines.append(f"\n  {run.info.run_id}  {start_time:%Y-%m-%d %H:%M} UTC{settings}")
    raise AffettoError(
        f"{subject}, which has {len(evaluations)} evaluations. Pass one of them:{''.join(lines)}"
    )


def _log_model(client: MlflowClient, experiment_id: str, model: ModelRun) -> str:
    if logged := client.search_runs([experiment_id], f"tags.identity = '{model.identity}'"):
        return logged[0].info.run_id
    started = _find_unclaimed_runs(client, experiment_id, model.lineage)
    run = next((run for run in started if _has_same_curves(client, run, model.history)), None)
    run = run or client.create_run(
        experiment_id, tags={"lineage": model.lineage}, run_name=model.name
    )
    run_id = run.info.run_id
    _log_curves(client, run, model.history)
    _log_parameters(client, run, _redact_for_store(model.parameters))
    _log_tags(client, run_id, model.tags | {MLFLOW_RUN_NAME: model.name, "run_type": "model"})
    if run.info.status != "FINISHED" or run.info.end_time is None:
        client.set_terminated(run_id)
    client.set_tag(run_id, "identity", model.identity)  # last, since it marks the run as complete
    return run_id


def _log_evaluation(
    client: MlflowClient, experiment_id: str, parent_id: str, evaluation: EvaluationRun
) -> str:
    logged = client.search_runs(
        [experiment_id],
        f"tags.identity = '{evaluation.identity}' and tags.`{MLFLOW_PARENT_RUN_ID}` = '{parent_id}'",
    )
    if logged and logged[0].info.status == "FINISHED":
        return logged[0].info.run_id
    tags = {
        "identity": evaluation.identity,
        "run_type": "evaluation",
        MLFLOW_PARENT_RUN_ID: parent_id,
    }
    name = f"{evaluation.model.name} evaluation {evaluation.identity[:6]}"
    run = logged[0] if logged else client.create_run(experiment_id, tags=tags, run_name=name)
    run_id = run.info.run_id
    record = redact_record(evaluation.record)
    timestamp = int(time.time() * 1000)
    metrics = [
        Metric(key, value, timestamp, 0)
        for key, value in evaluation.metrics.items()
        if key not in run.data.metrics
    ]
    client.log_batch(run_id, metrics)
    _log_parameters(client, run, record["params"])
    _log_tags(client, run_id, evaluation.tags)
    for path in evaluation.audio:
        client.log_artifact(run_id, str(path), "audio")
    client.log_dict(run_id, record, RECORD)
    client.set_terminated(run_id)  # last, since it marks the run as complete
    return run_id


def redact_record(record: dict[str, Any]) -> dict[str, Any]:
    """Return `record` as the active store holds it."""
    return record | {key: _redact_for_store(record[key]) for key in ("params", "scored_by")}


def _redact_for_store(settings: dict[str, Any]) -> dict[str, Any]:
    return settings if is_workspace_store() else redact_paths(settings)


def _log_parameters(client: MlflowClient, run: Run, parameters: dict[str, Any]) -> None:
    missing = [
        Param(name, str(value))
        for name, value in flattened(parameters).items()
        if name not in run.data.params
    ]
    client.log_batch(run.info.run_id, params=missing)


def _log_tags(client: MlflowClient, run_id: str, tags: dict[str, Any]) -> None:
    client.log_batch(run_id, tags=[RunTag(name, str(value)) for name, value in tags.items()])


def _flatten_history(history: History) -> dict[tuple[str, int], float]:
    """Return each point's value by metric name and step."""
    return {
        (name, row["step"]): value
        for row in history
        for name, value in flattened(row).items()
        if name != "step"
    }


def _read_curves(client: MlflowClient, run: Run) -> dict[tuple[str, int], float]:
    return {
        (name, point.step): point.value
        for name in run.data.metrics
        for point in client.get_metric_history(run.info.run_id, name)
    }


def _has_same_curves(client: MlflowClient, run: Run, history: History) -> bool:
    """Return whether every point of `run` is in `history`, which is false for another training."""
    expected = _flatten_history(history)
    return all(
        math.isclose(value, expected.get(key, math.nan), rel_tol=1e-6)
        for key, value in _read_curves(client, run).items()
    )


def _log_curves(client: MlflowClient, run: Run, history: History) -> None:
    logged = _read_curves(client, run)
    missing = [
        Metric(name, value, run.info.start_time, step)
        for (name, step), value in _flatten_history(history).items()
        if (name, step) not in logged
    ]
    client.log_batch(run.info.run_id, missing)
