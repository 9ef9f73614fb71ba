"""A clip that shows how to speak."""

from os import PathLike
from pathlib import Path

from affetto.audio.waveform import Speech, trimmed
from affetto.corpus.recordings import read_clip, usable
from affetto.errors import AffettoError

SHORTEST = 0.4  # seconds of sound
Clip = str | PathLike[str] | Speech


class Reference:
    emotions: dict[str, float] | None = None  # how much of each a voice hears in it

    def __init__(self, clip: Clip) -> None:
        try:
            self.speech = usable(clip) if isinstance(clip, Speech) else read_clip(_file(clip))
            if (seconds := trimmed(self.speech).seconds) < SHORTEST:
                raise AffettoError(f"{seconds:.2f} s of sound, under {SHORTEST} s")
        except AffettoError as error:
            name = f" {clip}" if isinstance(clip, str | PathLike) else ""
            raise AffettoError(
                f"The reference clip{name} cannot be used ({error}). Give a recording of a sentence."
            ) from error


def _file(written: str | PathLike[str]) -> Path:
    if not isinstance(written, str | PathLike):
        raise AffettoError(f"it is of type {type(written).__name__}, not a path or a result of say")
    if not (path := Path(written).expanduser()).is_file():
        raise AffettoError("no such file")
    return path
