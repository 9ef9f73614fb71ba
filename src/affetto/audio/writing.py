"""Writing audio files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from affetto.errors import AffettoError, unknown
from affetto.files import atomic

SYNTHETIC = "Synthetic speech, made with Affetto"
LONGEST_WAV = 2**31 - 2**16  # samples
type AudioWriter = Callable[[np.ndarray], None]


@contextmanager
def writing(path: Path, sample_rate: int, synthetic: bool = True) -> Iterator[AudioWriter]:
    """Add to a file as audio comes. It gets its name only once it is whole."""
    require_audio_suffix(path)
    with (
        atomic(path) as temporary_path,
        open_encoder(temporary_path, sample_rate, synthetic) as write,
    ):
        yield write


@contextmanager
def open_encoder(path: Path, sample_rate: int, synthetic: bool = True) -> Iterator[AudioWriter]:
    """Yield a function that appends samples to the new file `path`, in the format of its suffix.

    Raises:
        OSError: The file is incomplete, because the disk is full for example.
    """
    # libsndfile gets the path. Given a file object it would call back into Python, which discards
    # a KeyboardInterrupt or an OSError that is raised in a callback.
    with path.open("ab", buffering=0) as file:
        try:
            with soundfile.SoundFile(
                os.fsencode(path), "w", sample_rate, channels=1, format=path.suffix[1:]
            ) as sound:
                if synthetic:
                    sound.comment = SYNTHETIC
                yield lambda audio: _encode_samples(sound, audio)
        except soundfile.LibsndfileError as error:
            _check_appendable(file, path.parent)
            raise AffettoError(
                f"Cannot write {path.suffix} audio in {path.parent}: {error.error_string}"
            ) from error
        _check_appendable(file, path.parent)


def _encode_samples(sound: soundfile.SoundFile, audio: np.ndarray) -> None:
    # A second at a time: libsndfile's Vorbis encoder overflows the stack on long writes.
    for start in range(0, len(audio), sound.samplerate):
        sound.write(audio[start : start + sound.samplerate])
    if sound.format == "WAV" and sound.frames > LONGEST_WAV:
        raise AffettoError("A WAV file holds about 24 hours. Write a .flac, .ogg or .mp3.")


def _check_appendable(file: BinaryIO, directory: Path) -> None:
    """Raise the `OSError` that stops `file` from growing or from reaching the disk, if there is one.

    libsndfile reports no errno, and ignores errors while it writes the last frames on closing.
    """
    size = os.fstat(file.fileno()).st_size
    try:
        file.write(b"\0")
        file.truncate(size)
        os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(directory)) from error


def require_audio_suffix(path: Path) -> None:
    if path.suffix.lower() not in (suffixes := [".wav", ".flac", ".ogg", ".mp3"]):
        raise unknown("audio file ending", path.suffix, suffixes)
