"""Progress as log lines, which stay readable when jobs share a terminal or write to a file."""

import logging
import time
from collections.abc import Collection, Iterator
from datetime import timedelta

SECONDS_BETWEEN_LINES = 10
log = logging.getLogger("affetto")


def progress[Item](items: Collection[Item], doing: str) -> Iterator[Item]:
    start = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - reported > SECONDS_BETWEEN_LINES:
            reported = now
            left = timedelta(seconds=round((now - start) / done * (len(items) - done)))
            log.info("%s: %d of %d, %s left", doing, done, len(items), left)
