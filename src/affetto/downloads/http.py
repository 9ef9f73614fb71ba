"""A file by URL. It has its name in the cache only once it is whole and checked."""

import hashlib
import time
from pathlib import Path

import requests
from filelock import FileLock

from affetto.downloads.catalogue import Remote
from affetto.errors import AffettoError
from affetto.places import cache
from affetto.progress import SECONDS_BETWEEN_LINES, log

FRUITLESS_TRIES, TIMEOUT_SECONDS, CHUNK = 3, 60, 2**16
REMEDY = "Run again; or download it yourself, and give its path in params.yaml or to --corpus."


def cached_path(remote: Remote) -> Path:
    name = hashlib.sha256(f"{remote.url} {remote.checksum}".encode()).hexdigest()[:16]
    return cache() / "files" / name / remote.url.rpartition("/")[2]


def fetched(remote: Remote) -> Path:
    path = cached_path(remote)
    if path.exists():
        return path
    with FileLock(path.parent / ".lock"):
        if not path.exists():
            part = path.parent / ".part"
            _download(remote, part)
            if fault := _fault(part, remote.checksum):
                part.unlink()
                raise AffettoError(f"{remote.url} {fault}. {REMEDY}")
            part.rename(path)
    return path


def require_reachable(remote: Remote) -> None:
    try:
        with requests.get(remote.url, stream=True, timeout=TIMEOUT_SECONDS / 3) as answer:
            answer.raise_for_status()
    except requests.RequestException as error:
        raise AffettoError(f"Cannot reach {remote.url} ({_cause(error)}). {REMEDY}") from error


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"{error.response.status_code} {error.response.reason}"
    return "no answer in time" if isinstance(error, requests.Timeout) else "the connection failed"


def _download(remote: Remote, part: Path) -> None:
    """Go on for as long as tries get further."""
    part.touch()
    furthest, fruitless = part.stat().st_size, 0
    while True:
        try:
            return _continue(remote, part)
        except requests.RequestException as error:
            fruitless = 0 if part.stat().st_size > furthest else fruitless + 1
            furthest = max(furthest, part.stat().st_size)
            refused = error.response is not None and error.response.status_code < 500
            if refused or fruitless == FRUITLESS_TRIES:
                raise AffettoError(
                    f"Cannot fetch {remote.url} ({_cause(error)}). {REMEDY}"
                ) from error
            time.sleep(fruitless)


def _continue(remote: Remote, part: Path) -> None:
    version, headers = part.with_name(".version"), {"Accept-Encoding": "identity"}
    known = version.read_text() if version.exists() else ""
    # Without either, the two pieces could be of different files and nothing would tell.
    if part.stat().st_size and (known or remote.checksum):
        # One byte again, so that the range exists even if the part is whole.
        headers["Range"] = f"bytes={part.stat().st_size - 1}-"
        headers |= {"If-Range": known} if known else {}
    with requests.get(remote.url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as answer:
        answer.raise_for_status()
        start = part.stat().st_size - 1 if answer.status_code == 206 else 0
        total, reported = start + int(answer.headers.get("Content-Length", 0)), time.monotonic()
        with part.open("r+b") as file:
            file.truncate(file.seek(start))
            version.write_text(
                answer.headers.get("ETag") or answer.headers.get("Last-Modified", "")
            )
            for chunk in answer.iter_content(CHUNK):
                file.write(chunk)
                if time.monotonic() - reported > SECONDS_BETWEEN_LINES:
                    reported = time.monotonic()
                    log.info("Downloading: %.0f of %.0f MB", file.tell() / 1e6, total / 1e6)


def _fault(part: Path, checksum: str | None) -> str | None:
    with part.open("rb") as file:
        if file.read(512).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"<", b""):
            return "gave a web page or nothing in place of the file, as a proxy or a login may"
        if checksum:
            algorithm, expected = checksum.split(":")
            file.seek(0)
            if (found := hashlib.file_digest(file, algorithm).hexdigest()) != expected:
                return f"has the wrong checksum: its {algorithm} is {found}, not {expected}"
    return None
