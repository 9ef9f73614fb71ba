"""Fetch a model, a corpus or a program into the user's cache, before any job waits on it."""

from pathlib import Path

from affetto.files import write_json
from affetto.pipeline.wanted import Wanted
from affetto.pipeline.work import Work


def run(work: Work, wanted: Wanted, content: Path | None) -> None:
    """`content` is a model that is in a folder already."""
    write_json(work.out / "source.json", {"model": wanted.identify(fetch(wanted))})


def fetch(wanted: Wanted) -> Path:
    return wanted.fetch()
