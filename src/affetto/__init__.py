"""Controllable emotion for frozen text-to-speech models."""

from os import PathLike
from typing import TYPE_CHECKING

from affetto.errors import AffettoError
from affetto.memory import preserve_environment
from affetto.text.markup import Ssml

if TYPE_CHECKING:
    from affetto.voice.pronunciations import Pronunciations
    from affetto.voice.voice import Voice

__all__ = ["AffettoError", "Ssml", "load"]


def load(
    folder: str | PathLike[str],
    device: str | None = None,
    pronunciations: Pronunciations | None = None,
    precision: str | None = None,
) -> Voice:
    """Open a voice folder, on a GPU if there is one and `device` names no other.

    A `precision` stands in place of the voice's own.
    """
    with preserve_environment():
        from affetto.voice.voice import Voice  # torch takes seconds to import

        return Voice(folder, device, pronunciations, precision)
