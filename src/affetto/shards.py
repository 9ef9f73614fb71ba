"""Work on a long list of clips, divided among jobs that each write a folder of their own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PATTERN = "shard-*"


class Shard(NamedTuple):
    number: int = 0
    of: int = 1

    def under(self, name: str) -> str:
        """The only shard takes the folder itself."""
        return name if self.of == 1 else f"{name}/shard-{self.number:02}"

    def part[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[
            len(items) * self.number // self.of : len(items) * (self.number + 1) // self.of
        ]


def shard_folders(folder: Path) -> list[Path]:
    return sorted(folder.glob(PATTERN)) or [folder]
