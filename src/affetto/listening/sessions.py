"""Finding the listener behind an HTTP request.

Every URL and form of a started test carries the session token, so it works without cookies. The
cookies only let a browser find its sessions again after the tab is closed.
"""

import re
import secrets
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from flask import Response, abort, request

from affetto.listening.settings import Card
from affetto.listening.store import Listener, Store

WORKER_KEYS = "worker", "workerId", "PROLIFIC_PID"
ASSIGNMENT_KEYS = "assignmentId", "SESSION_ID"
MTURK_PREVIEW_ASSIGNMENT = "ASSIGNMENT_ID_NOT_AVAILABLE"
MAX_ID_LENGTH = 200
MAX_COOKIE_TOKENS = 40
COOKIE_LIFETIME_SECONDS = 365 * 86400
PLACEHOLDER = re.compile(r"[{}]")  # as in {{%PROLIFIC_PID%}} and ${workerId}
TOKEN = re.compile(r"[A-Za-z0-9_-]{43}")


class Session(NamedTuple):
    token: str
    listener: Listener


def create_token() -> str:
    return secrets.token_urlsafe(32)


def get_worker(values: Mapping[str, str]) -> str | None:
    """Return the worker id in a query or form. Abort if it cannot be one person's id."""
    worker = _get_first_value(values, WORKER_KEYS)
    if worker and (
        PLACEHOLDER.search(worker) or len(worker) > MAX_ID_LENGTH or not worker.isprintable()
    ):
        abort(400, "This link has no valid participant id. Open the test from the study's page.")
    return worker


def get_assignment(values: Mapping[str, str]) -> str | None:
    """Return the platform's id of this worker's assignment, if the query or form has one."""
    assignment = _get_first_value(values, ASSIGNMENT_KEYS)
    return None if assignment and PLACEHOLDER.search(assignment) else assignment


def _get_first_value(values: Mapping[str, str], keys: tuple[str, ...]) -> str | None:
    return next(filter(None, (values.get(key, "").strip() for key in keys)), None)


class SessionFinder:
    def __init__(self, store: Store, card: Card, test_name: str) -> None:
        self._store = store
        # Browsers that are in the middle of a test hold this name, so it must stay the same.
        test_hash = sha256(card.model_dump_json().encode() + test_name.encode()).hexdigest()
        self._cookie_name = f"listener-{test_hash[:12]}"
        self._iframe_cookie_name = f"{self._cookie_name}-iframe"

    def find_session(self, worker: str | None = None) -> Session | None:
        """Return the session that the request names, or else the browser's most recent one.

        With `worker`, only a session of that id is returned.
        """
        token = request.values.get("session")
        if token and not worker:
            return self.load_session(token)
        sessions = filter(None, map(self.load_session, [token or "", *self._read_tokens()]))
        return next((s for s in sessions if worker in (None, s.listener.worker)), None)

    def find_cookie_session(self, worker: str | None) -> Session | None:
        """Return the browser's most recent session of `worker`; None means an anonymous one."""
        sessions = filter(None, map(self.load_session, self._read_tokens()))
        return next((session for session in sessions if session.listener.worker == worker), None)

    def load_session(self, token: str) -> Session | None:
        listener = self._store.find_listener(token) if TOKEN.fullmatch(token) else None
        return Session(token, listener) if listener else None

    def set_cookies(self, response: Response, token: str) -> None:
        """Make `token` the browser's most recent session, and keep its earlier ones."""
        tokens = list(dict.fromkeys([token, *self._read_tokens()]))[:MAX_COOKIE_TOKENS]
        value = ".".join(tokens)
        response.set_cookie(
            self._cookie_name, value, COOKIE_LIFETIME_SECONDS, httponly=True, samesite="Lax"
        )
        # The only kind that a cross-site iframe may keep. Browsers accept it only over TLS.
        response.set_cookie(
            self._iframe_cookie_name,
            value,
            COOKIE_LIFETIME_SECONDS,
            httponly=True,
            samesite="None",
            secure=True,
            partitioned=True,
        )

    def get_storage_key(self, worker: str | None) -> str | None:
        """Return the `localStorage` key for the token of `worker`, a fallback for the cookies."""
        return sha256(f"{self._cookie_name} {worker}".encode()).hexdigest() if worker else None

    def _read_tokens(self) -> list[str]:
        names = self._cookie_name, self._iframe_cookie_name
        tokens = [token for name in names for token in request.cookies.get(name, "").split(".")]
        return list(dict.fromkeys(filter(TOKEN.fullmatch, tokens)))[:MAX_COOKIE_TOKENS]
