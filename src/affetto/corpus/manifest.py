"""The list of a corpus's clips, and of the ones that had to be left out."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from affetto.errors import AffettoError
from affetto.files import read_rows, write_rows
from affetto.progress import log

NEUTRAL = "neutral"


class LeftOut(NamedTuple):
    file: str
    reason: str
    speaker: str = ""  # empty if unknown
    emotion: str = ""
    fault: bool = True  # false for what is sound but of no use here, which counts as no loss


class Utterance(NamedTuple):
    id: str
    speaker: str
    emotion: str
    text: str
    sentence: str  # shared by every take of a sentence, whatever its wording
    file: str  # within the corpus's folder
    seconds: float = 0.0
    phonemes: str = ""
    split: str = "train"
    language: str = "en"
    transcribed: bool = False  # by Whisper, and not corrected

    def left_out(self, reason: str) -> LeftOut:
        return LeftOut(self.file, reason, self.speaker, self.emotion)


def sentence_key(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def read_manifest(folder: Path, *splits: str) -> list[Utterance]:
    """The clips of the named splits, or all of them."""
    clips = [Utterance(**row) for row in read_rows(folder / "manifest.jsonl")]
    return [clip for clip in clips if not splits or clip.split in splits]


def write_manifest(folder: Path, clips: Iterable[Utterance]) -> None:
    write_rows(folder / "manifest.jsonl", (clip._asdict() for clip in clips))


def read_left_out(folder: Path) -> list[LeftOut]:
    return [LeftOut(**row) for row in read_rows(folder / "left_out.jsonl")]


def write_left_out(folder: Path, left_out: Sequence[LeftOut]) -> None:
    write_rows(folder / "left_out.jsonl", (loss._asdict() for loss in left_out))
    if left_out:
        log.warning("Left out %d; left_out.jsonl and the report say why", len(left_out))


def require_few_losses(left_out: Sequence[LeftOut], kept: int, limit: float) -> None:
    losses = [loss for loss in left_out if loss.fault]
    if not kept or len(losses) > limit * (kept + len(losses)):
        examples = "".join(f"\n  {loss.file}: {loss.reason}" for loss in (losses or left_out)[:10])
        raise AffettoError(
            f"{len(losses)} of {kept + len(losses)} clips are unusable, {kept} are left, and "
            f"corpus.max_left_out is {limit}. Mend or remove them, or raise the limit.{examples}"
        )


def require_neutral(clips: Sequence[Utterance], speakers: Iterable[str]) -> None:
    """A voice is made from neutral speech, and emotion is measured from it."""
    if unheard := sorted(set(speakers) - {c.speaker for c in clips if c.emotion == NEUTRAL}):
        files = {clip.emotion: clip.file for clip in reversed(clips) if clip.speaker in unheard}
        found = "".join(
            f"\n  {emotion}: such as {files[emotion]}" for emotion in sorted(files)[:10]
        )
        raise AffettoError(
            f"There are no neutral training clips of {', '.join(unheard)}. Add some with the emotion "
            f"'neutral', or leave the speaker out with corpus.speakers.{found}"
        )
