"""Showing a job's curves on a tracking server as it trains. Nothing here can stop or stall the job."""

import threading
from typing import Any

from affetto.pipeline.redaction import redact_credentials
from affetto.pipeline.workspace import tracking_uri
from affetto.progress import log

SECONDS_BETWEEN_TRIES, SECONDS_TO_CLOSE = 20, 15


class LiveRun:
    """Whatever the server misses, the `track` rule adds later."""

    def __init__(self, experiment: str, name: str, lineage: str) -> None:
        self._names = experiment, name, lineage
        self._history: list[dict[str, Any]] = []
        self._status = "RUNNING"
        self._news, self._closed = threading.Event(), threading.Event()
        self._sender = threading.Thread(target=self._send, daemon=True)

    def watch(self, history: list[dict[str, Any]]) -> None:
        self._history = list(history)
        self._news.set()
        if self._sender.ident is None:
            self._sender.start()

    def close(self, finished: bool) -> None:
        self._status = "FINISHED" if finished else "KILLED"
        self._closed.set()
        self._news.set()
        if self._sender.ident is not None:
            self._sender.join(SECONDS_TO_CLOSE)

    def _send(self) -> None:
        from affetto.pipeline.tracking import log_progress

        status, warned = "RUNNING", False
        while status == "RUNNING":
            self._news.wait()
            self._news.clear()
            status = self._status
            try:
                log_progress(*self._names, self._history, status)
            except Exception as error:
                if not warned:
                    cause = redact_credentials(str(error), tracking_uri())
                    log.warning("MLflow is not answering, and training goes on: %.200s", cause)
                warned = True
                self._closed.wait(SECONDS_BETWEEN_TRIES)
                self._news.set()
