"""The demo's corpus, which the render step writes with a manifest of its own."""

from pathlib import Path

from affetto.corpus.manifest import Utterance, read_manifest


def read(folder: Path) -> list[Utterance]:
    return read_manifest(folder)
