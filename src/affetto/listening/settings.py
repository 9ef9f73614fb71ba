"""A test's description. It lives in `listening/NAME/`, whose content no run changes."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from pydantic import PositiveInt

from affetto.errors import AffettoError, unknown
from affetto.files import read_json
from affetto.places import home
from affetto.schema import Settings

FORMAT = 2
Design = Literal["mos", "intensity", "cmos", "identify", "mushra"]  # the last is only imported
REFERENCE, PLAIN = "the reference", "the neutral reference"  # which no system can be called
CARD, DATABASE, IMPORTED = "test.json", "ratings.sqlite", "ratings.jsonl"
IMPORTED_LISTENERS = "listeners.jsonl"  # absent in format 1
SCALES = {
    "mos": (1, 5),
    "intensity": (1, 5),
    "cmos": (-3, 3),
    "identify": (0, 1),
    "mushra": (0, 100),
}


class Stimulus(Settings):
    system: str  # with its strength if that is not 1, as in matcha_dtrf@1.5
    file: str  # within that system's results
    source: str  # that file's SHA-256
    audio: str  # the SHA-256 of the levelled copy that is heard


class Item(Settings):
    """A test clip, as each system speaks it."""

    clip: str
    emotion: str
    stimuli: dict[str, Stimulus]  # by system, with both references


class Card(Settings):
    format: int = FORMAT
    design: Design
    systems: list[str]  # the first is what the others are tested against
    items: list[Item] = []  # none if the ratings were imported
    blocks: PositiveInt = 1  # listeners take turns at these shares of the items

    @property
    def emotions(self) -> list[str]:
        return sorted({item.emotion for item in self.items})

    @classmethod
    def of(cls, folder: Path) -> Card:
        try:
            if read_json(folder / CARD)["format"] <= FORMAT:
                return cls.read(folder / CARD)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise AffettoError(
                f"{folder} is not a listening test: {CARD} is missing or damaged."
            ) from error
        raise AffettoError(f"{folder} was made by a newer Affetto. Upgrade to open it.")


def known_design(name: str) -> Design:
    if name.lower() not in get_args(Design):
        raise unknown("design", name, get_args(Design))
    return name.lower()  # type: ignore[return-value]


def folder_of_test(name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise AffettoError("Name a listening test with letters, digits, _ and - only.")
    return home() / "listening" / name


def all_tests() -> list[Path]:
    """Return the test directories, including any that has ratings and has lost its `test.json`."""
    return [
        directory
        for directory in sorted(home().glob("listening/[!.]*/"))
        if any((directory / name).exists() for name in (CARD, DATABASE, IMPORTED))
    ]


def get_audio_path(test_directory: Path, stimulus: Stimulus) -> Path:
    return test_directory / "audio" / f"{stimulus.audio}.wav"


def repair_audio_mtimes() -> None:
    """Touch the audio of format 1, whose mtime of 0 makes scratch file systems delete it."""
    for path in home().glob("listening/*/audio/*.wav"):
        with suppress(OSError):  # the directory may be read-only
            if path.stat().st_mtime == 0:
                os.utime(path)
