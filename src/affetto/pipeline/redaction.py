"""Removing credentials from messages, and machine paths from what is sent to a tracking store."""

import hashlib
import os
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

LOCAL_PATH_PREFIXES = ("/", "~", "../")


def redact_credentials(message: str, uri: str | None = None) -> str:
    """Return `message` without any URL's user name and password, or the query string of `uri`."""
    user_info, _, location = (uri or "").partition("://")[2].rpartition("@")
    for secret in (user_info, user_info.partition(":")[2], location.partition("?")[2]):
        if secret:
            message = message.replace(secret, "***").replace(unquote(secret), "***")
    return re.sub(r"://[^/\s]+@", "://***@", message)


def redact_paths(value: Any) -> Any:
    """Replace each path outside the workspace in a JSON value by `<local HASH>/FILE_NAME`.

    The hash keeps different paths different, so that `affetto diff` still reports the change.
    """
    match value:
        case dict():
            return {key: redact_paths(item) for key, item in value.items()}
        case list() | tuple():
            return [redact_paths(item) for item in value]
        case str() if value.startswith(LOCAL_PATH_PREFIXES):
            path_hash = hashlib.sha256(os.fsencode(value)).hexdigest()[:8]
            return f"<local {path_hash}>/{PurePosixPath(value).name}"
    return value
