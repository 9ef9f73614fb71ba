"""A corpus's audio: checked as it is read, and then kept decoded, at one rate."""

from pathlib import Path

from affetto.audio.waveform import Speech, read_audio
from affetto.errors import AffettoError
from affetto.files import read_json
from affetto.packs import Pack
from affetto.shards import shard_folders

SHORTEST, LONGEST = 0.1, 30.0  # seconds; the recogniser hears no more at once


def read_clip(path: Path) -> Speech:
    return usable(read_audio(path, longest=LONGEST))


def usable(speech: Speech) -> Speech:
    """Refuses a clip that cannot be trained on."""
    if not SHORTEST <= speech.seconds <= LONGEST:
        limit = f"under {SHORTEST}" if speech.seconds < SHORTEST else f"over {LONGEST:g}"
        raise AffettoError(f"{speech.seconds:.2f} s long, {limit} s")
    if speech.silent:
        raise AffettoError("silent")
    return speech


class Recordings:
    def __init__(self, features: Path) -> None:
        self.audio = Pack(features / "audio")
        self.sample_rate: int = read_json(shard_folders(features)[0] / "mel.json")["sample_rate"]

    def __getitem__(self, clip_id: str) -> Speech:
        return Speech(self.audio[clip_id].astype("float32"), self.sample_rate)
