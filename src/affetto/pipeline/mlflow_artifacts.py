"""An MLflow plugin that locates artifacts relative to the SQLite database that lists them.

MLflow stores absolute artifact paths, which are wrong once a workspace is moved or copied. The
workspace's store uses `affetto:/mlflow-artifacts/RUN_ID/artifacts` instead. MLflow loads this module
through an entry point while it is itself being imported, so MLflow is imported only in functions.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

SCHEME = "affetto"
ARTIFACT_ROOT = f"{SCHEME}:/mlflow-artifacts"
WORKSPACE_DATABASE = Path(".affetto/mlflow.db")
ABSOLUTE_ROOT_PATTERN = "file://*/.affetto/mlflow-artifacts"


def create_repository(
    artifact_uri: str, tracking_uri: str | None = None, registry_uri: str | None = None
) -> ArtifactRepository:
    """Return the repository for an `affetto:` URI that was read from the store at `tracking_uri`."""
    from mlflow import MlflowException, get_tracking_uri
    from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

    from affetto.pipeline.mlflow_server_artifacts import ServerArtifactRepository

    tracking_uri = tracking_uri or get_tracking_uri()  # MLflow's server passes None
    if tracking_uri.startswith(("http:", "https:")):
        return ServerArtifactRepository(artifact_uri, tracking_uri, registry_uri)
    # `mlflow gc --backend-store-uri` neither passes its store nor sets the tracking URI.
    for database in (get_sqlite_path(tracking_uri), WORKSPACE_DATABASE.absolute()):
        if database and database.is_file():
            directory = database.parent / urlsplit(artifact_uri).path.lstrip("/")
            return LocalArtifactRepository(directory.as_uri(), tracking_uri, registry_uri)
    raise MlflowException(
        f"Cannot locate {artifact_uri}. Set MLFLOW_TRACKING_URI to the sqlite:/// URI of the "
        f"workspace's {WORKSPACE_DATABASE}."
    )


def get_sqlite_path(tracking_uri: str) -> Path | None:
    """Return the absolute path of the database, or None if `tracking_uri` is not an SQLite URI."""
    from sqlalchemy import make_url

    if not tracking_uri.startswith("sqlite:///"):
        return None
    return Path(make_url(tracking_uri).database or "").absolute()


def migrate_artifact_uris(database: Path) -> None:
    """Replace the absolute artifact roots in `database` by `ARTIFACT_ROOT`, in one transaction."""
    with closing(sqlite3.connect(database)) as connection, connection:
        roots = connection.execute(
            "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location GLOB ?",
            [ABSOLUTE_ROOT_PATTERN],
        ).fetchall()
        for (root,) in roots:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                connection.execute(
                    f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (root, ARTIFACT_ROOT)
                )
