"""The list of clips that a system spoke."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from affetto.files import read_rows, write_rows
from affetto.shards import shard_folders

TEST, FREE = "test", "free"
PRECISION = "precision.json"  # in which a voice spoke


class Spoken(NamedTuple):
    id: str
    part: str  # TEST or FREE
    strength: float
    speaker: str
    emotion: str  # the one intended
    text: str
    sentence: str

    @property
    def file(self) -> str:
        """Each part and strength is a folder, and its files pair with other systems' by name."""
        folder = self.part if self.strength == 1 else f"{self.part}_strength_{self.strength}"
        return f"{folder}/{self.id}.wav"


def read_spoken(folder: Path) -> dict[Spoken, Path]:
    """Each clip, with its audio file."""
    return {
        (clip := Spoken(**row)): shard / clip.file
        for shard in shard_folders(folder)
        for row in read_rows(shard / "clips.jsonl")
    }


def write_spoken(folder: Path, clips: Iterable[Spoken]) -> None:
    write_rows(folder / "clips.jsonl", (clip._asdict() for clip in clips))
