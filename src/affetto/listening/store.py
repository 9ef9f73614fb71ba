"""Listeners, their sessions and their answers, in SQLite. No answer is ever changed or deleted."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from affetto.errors import AffettoError
from affetto.listening.settings import DATABASE
from affetto.listening.trials import Trial

# Format 1 has only the first two tables, with a listener's one session in `listeners.token`.
SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS listeners (
    number INTEGER PRIMARY KEY, token TEXT UNIQUE, worker TEXT UNIQUE, code TEXT, trials TEXT);
CREATE TABLE IF NOT EXISTS answers (
    listener INTEGER, trial INTEGER, answers TEXT, comment TEXT, time TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (listener, trial));
CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, listener INTEGER, assignment TEXT);
CREATE TABLE IF NOT EXISTS releases (listener INTEGER PRIMARY KEY);
COMMIT;
"""
FIND_BY_TOKEN = """
SELECT listener FROM sessions WHERE token = :token
UNION SELECT number FROM listeners WHERE token = :token
"""
CAN_RESUME = """
SELECT NOT EXISTS (SELECT * FROM answers WHERE listener = :number)
    OR EXISTS (SELECT * FROM releases WHERE listener = :number)
    OR EXISTS (SELECT * FROM sessions WHERE listener = :number AND assignment = :assignment)
"""


class Listener(NamedTuple):
    number: int
    worker: str | None  # their id on a crowd platform
    code: str  # shown once they finish
    trials: list[Trial]
    answers: list[tuple[dict[str, str], str]]  # with the comment, for each trial so far

    @property
    def is_finished(self) -> bool:
        return len(self.answers) == len(self.trials)


class Store:
    """A session is a secret token that a browser holds. Only its SHA-256 is stored."""

    def __init__(self, test_directory: Path) -> None:
        self._path = test_directory / DATABASE

    def create_tables(self) -> None:
        """Call this before any method other than `read_listeners`."""
        with self._open() as database:
            database.executescript(SCHEMA)

    def start_session(
        self,
        token: str,
        worker: str | None,
        assignment: str | None,
        create_trials: Callable[[int], list[Trial]],
    ) -> bool:
        """Attach `token` to the listener with the id `worker`, or to a new one. It is idempotent.

        Return False if that listener has answered in another session, unless the platform's
        `assignment` id is the same as there, or the researcher has released the id.
        """
        values = {"token": _hash_token(token), "worker": worker, "assignment": assignment}
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute(FIND_BY_TOKEN, values).fetchone():
                return True
            number = _find_worker(database, worker)
            if number is None:
                (number,) = database.execute("SELECT count(*) FROM listeners").fetchone()
                code = secrets.token_hex(4).upper()
                row = number, worker, code, json.dumps(create_trials(number))
                database.execute("INSERT INTO listeners VALUES (?, NULL, ?, ?, ?)", row)
            elif not database.execute(CAN_RESUME, values | {"number": number}).fetchone()[0]:
                return False
            database.execute("DELETE FROM releases WHERE listener = ?", [number])
            database.execute(
                "INSERT INTO sessions VALUES (:token, :number, :assignment)",
                values | {"number": number},
            )
        return True

    def release_worker(self, worker: str) -> None:
        """Let the next session with the id `worker` continue that listener's test."""
        with self._open() as database:
            database.execute(
                "INSERT OR IGNORE INTO releases SELECT number FROM listeners WHERE worker = ?",
                [worker],
            )

    def save_answers(
        self, token: str, number: int, trial: int, answers: Mapping[str, str], comment: str
    ) -> bool:
        """Commit one page of listener `number`. Return False if it already has other answers."""
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            if stored := database.execute(
                "SELECT answers, comment FROM answers WHERE listener = ? AND trial = ?",
                [number, trial],
            ).fetchone():
                return (json.loads(stored[0]), stored[1]) == (answers, comment)
            database.execute(
                "INSERT INTO answers (listener, trial, answers, comment) VALUES (?, ?, ?, ?)",
                [number, trial, json.dumps(answers), comment],
            )
            if trial == 0:
                # Any browser may start an id that has no answers. The first to answer keeps it, so
                # that two people with one link do not fill in one test.
                row = number, _hash_token(token)
                database.execute("DELETE FROM sessions WHERE listener = ? AND token != ?", row)
                database.execute(
                    "UPDATE listeners SET token = NULL WHERE number = ? AND token != ?", row
                )
        return True

    def find_listener(self, token: str) -> Listener | None:
        with self._open() as database:
            row = database.execute(FIND_BY_TOKEN, {"token": _hash_token(token)}).fetchone()
            return _read_listener(database, row[0]) if row else None

    def read_listeners(self) -> list[Listener]:
        """Return every listener in order of arrival, without creating or changing the database."""
        if not self._path.exists():
            return []
        with self._open() as database:
            if not database.execute("SELECT * FROM sqlite_master").fetchall():
                return []  # a server is creating the tables
            rows = database.execute("SELECT number FROM listeners ORDER BY number").fetchall()
            return [_read_listener(database, number) for (number,) in rows]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                yield database
        except sqlite3.DatabaseError as error:
            remedy = (
                "Check that its disk is writable and has space."
                if isinstance(error, sqlite3.OperationalError)
                else "Restore it from a backup."
            )
            raise AffettoError(f"Cannot use {self._path} ({error}). {remedy}") from error


def _find_worker(database: sqlite3.Connection, worker: str | None) -> int | None:
    row = database.execute("SELECT number FROM listeners WHERE worker = ?", [worker]).fetchone()
    return row[0] if row else None


def _read_listener(database: sqlite3.Connection, number: int) -> Listener:
    worker, code, trials = database.execute(
        "SELECT worker, code, trials FROM listeners WHERE number = ?", [number]
    ).fetchone()
    pages = database.execute(
        "SELECT answers, comment FROM answers WHERE listener = ? ORDER BY trial", [number]
    )
    return Listener(
        number,
        worker,
        code,
        [Trial(*trial) for trial in json.loads(trials)],
        [(json.loads(answers), comment) for answers, comment in pages],
    )


def _hash_token(token: str) -> str:
    return sha256(token.encode()).hexdigest()
