"""A workspace's artifacts, for a client whose tracking URI is that workspace's `mlflow ui`."""

import posixpath
from pathlib import Path
from typing import Any

from mlflow.entities import FileInfo
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import augmented_raise_for_status, http_request
from requests import Response


class ServerArtifactRepository(ArtifactRepository):
    """Lists, uploads and downloads through the server, since only it can locate the files."""

    def list_artifacts(self, path: str | None = None) -> list[FileInfo]:
        listing = self._send_request("GET", "/api/2.0/mlflow/artifacts/list", path).json()
        prefix_length = len(self._split_uri()[1])
        return [
            FileInfo(
                entry["path"][prefix_length:].lstrip("/"),
                entry.get("is_dir", False),
                int(entry["file_size"]) if "file_size" in entry else None,
            )
            for entry in listing.get("files", [])
        ]

    def log_artifact(self, local_file: str, artifact_path: str | None = None) -> None:
        path = posixpath.join(artifact_path or "", Path(local_file).name)
        content = Path(local_file).read_bytes()
        self._send_request("POST", "/ajax-api/2.0/mlflow/upload-artifact", path, data=content)

    def log_artifacts(self, local_dir: str, artifact_path: str | None = None) -> None:
        for directory, _, names in Path(local_dir).walk():
            destination = posixpath.join(
                artifact_path or "", *directory.relative_to(local_dir).parts
            )
            for name in names:
                self.log_artifact(str(directory / name), destination)

    def _download_file(self, remote_file_path: str, local_path: str) -> None:
        response = self._send_request("GET", "/get-artifact", remote_file_path)
        Path(local_path).write_bytes(response.content)

    def _split_uri(self) -> tuple[str, str]:
        """Return the run id, and the path below the run's artifact root that the URI names."""
        # The URI is affetto:/mlflow-artifacts/RUN_ID/artifacts[/PATH].
        _, _, run_id, *parts = self.artifact_uri.split("/")
        return run_id, "/".join(parts[1:]).strip("/")

    def _send_request(self, method: str, endpoint: str, path: str | None, **body: Any) -> Response:
        run_id, prefix = self._split_uri()
        query = {"run_id": run_id, "path": posixpath.join(prefix, path or "").strip("/") or None}
        credentials = get_default_host_creds(self.tracking_uri)
        response = http_request(credentials, endpoint, method, params=query, **body)
        augmented_raise_for_status(response)
        return response
