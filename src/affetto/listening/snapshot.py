"""The pseudonymised ratings as they stood when a run began, so that listeners may continue.

The `ratings` step records its snapshot in the results. A clone has that record and no
`listening/`, so recorded tests that were never on this machine are carried into the next snapshot.
"""

import json
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from affetto.errors import AffettoError
from affetto.files import read_json, write_json
from affetto.listening.pseudonyms import pseudonymise_responses
from affetto.listening.ratings import ListenerRecord, Rating, Responses, read_responses
from affetto.listening.settings import FORMAT, Card, all_tests, repair_audio_mtimes
from affetto.places import home, rehearsing

RECORDED_SNAPSHOT = "snapshot.json"
CACHE_DIRECTORY = ".affetto/cache/listening"
FORMAT_1_CACHE_DIRECTORY = ".affetto/cache/ratings"  # its snapshots hold ids and comments
# The digest of every state of every test that has been in `listening/` on this machine.
LOCAL_DIGESTS = ".affetto/local_listening_tests.json"

Tests = dict[str, Responses]


def snapshot(trusting: bool, results_directory: Path) -> Path | None:
    """Return the snapshot's path, whose stem is its digest, or None if there is no test.

    Args:
        trusting: Reuse the last snapshot, as a job must while listeners continue.
        results_directory: The output directory of the `ratings` step.
    """
    if rehearsing():
        return None
    last_path = home() / CACHE_DIRECTORY / "last.json"
    if trusting:
        with suppress(OSError, ValueError):  # a missing or damaged cache is rebuilt
            if (digest := read_json(last_path)) is None:
                return None
            if last_path.with_stem(digest).stat().st_size:
                return last_path.with_stem(digest)
    shutil.rmtree(home() / FORMAT_1_CACHE_DIRECTORY, ignore_errors=True)
    repair_audio_mtimes()
    tests = _collect_tests(results_directory)
    content = {
        "format": FORMAT,
        "tests": {name: _encode_test(tests[name]) for name in sorted(tests)},
    }
    digest = _compute_digest(content) if tests else None
    if digest:
        write_json(last_path.with_stem(digest), content, indent=None)
    write_json(last_path, digest)
    return last_path.with_stem(digest) if digest else None


def read_snapshot(path: Path) -> Tests:
    try:
        content = read_json(path)
        if content["format"] <= FORMAT:
            return {name: _decode_test(test) for name, test in content["tests"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise AffettoError(
            f"{path} is damaged. Restore it with `dvc checkout --force`; or delete {path.parent} "
            "to report only the tests in listening/."
        ) from error
    raise AffettoError(f"{path} was written by a newer Affetto. Upgrade to read it.")


def read_remote_tests(results_directory: Path) -> Tests:
    """Return the recorded tests that came from another machine's `listening/`."""
    if not (path := results_directory / RECORDED_SNAPSHOT).exists():
        return {}
    local_digests = _read_local_digests()
    return {
        name: test
        for name, test in read_snapshot(path).items()
        if _compute_digest(_encode_test(test)) not in local_digests
    }


def _collect_tests(results_directory: Path) -> Tests:
    tests = {path.name: pseudonymise_responses(read_responses(path)) for path in all_tests()}
    digests = {_compute_digest(_encode_test(test)) for test in tests.values()}
    if not digests <= (known_digests := _read_local_digests()):
        write_json(home() / LOCAL_DIGESTS, sorted(known_digests | digests))
    for name, remote in read_remote_tests(results_directory).items():
        local = tests.setdefault(name, remote)
        if local.card != remote.card or not set(remote.ratings) <= set(local.ratings):
            # Two machines used one name, and the local test lacks some of the recorded ratings.
            tests[f"{name}-{_compute_digest(_encode_test(remote))[:6]}"] = remote
    return tests


def _read_local_digests() -> set[str]:
    try:
        return set(read_json(home() / LOCAL_DIGESTS))
    except FileNotFoundError, ValueError, TypeError:
        return set()


def _encode_test(test: Responses) -> dict[str, Any]:
    return test._asdict() | {"card": test.card.model_dump()}


def _decode_test(test: dict[str, Any]) -> Responses:
    return Responses(
        Card.model_validate(test["card"]),
        [ListenerRecord(*row) for row in test["listeners"]],
        [Rating(*row) for row in test["ratings"]],
    )


def _compute_digest(content: dict[str, Any]) -> str:
    return sha256(json.dumps(content).encode()).hexdigest()[:16]
