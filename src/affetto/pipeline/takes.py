"""Writing the clips that Kokoro or StyleTTS 2 learns from."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from affetto.audio.waveform import Speech
from affetto.corpus.manifest import (
    LeftOut,
    Utterance,
    read_manifest,
    require_few_losses,
    require_neutral,
    write_left_out,
    write_manifest,
)
from affetto.corpus.recordings import Recordings
from affetto.errors import AffettoError
from affetto.packs import write_pack
from affetto.progress import progress


def write_takes(
    out: Path,
    signal: Callable[[Utterance, Speech], np.ndarray],
    split: Path,
    features: Path,
    max_left_out: float,
    most: int | None = None,
) -> None:
    """`most` clips of each speaker and emotion for training, and as many for validation."""
    recordings = Recordings(features)
    kept = []
    left_out: list[LeftOut] = []

    def compute_signal(clip: Utterance) -> np.ndarray:
        return signal(clip, recordings[clip.id])

    def signals() -> Iterator[tuple[str, np.ndarray]]:
        for clip, values in iterate_takes(read_manifest(split), compute_signal, most, left_out):
            kept.append(clip)
            yield clip.id, values

    write_pack(out / "signals", signals(), "float16")
    require_few_losses(left_out, len(kept), max_left_out)
    require_neutral(kept, {clip.speaker for clip in read_manifest(split)})
    write_manifest(out, kept)
    write_left_out(out, left_out)


def iterate_takes(
    clips: Sequence[Utterance],
    compute_signal: Callable[[Utterance], np.ndarray],
    clip_limit: int | None,
    left_out: list[LeftOut],
) -> Iterator[tuple[Utterance, np.ndarray]]:
    """Yield up to `clip_limit` training and validation clips of each speaker, emotion and split.

    A clip for which `compute_signal` raises `AffettoError` is appended to `left_out` instead.
    """
    counts = Counter[tuple[str, str, str]]()
    candidates = [clip for clip in clips if clip.split in ("train", "validation")]
    # The same sentences in every emotion, where there are any: one rendition aligns them all.
    candidates.sort(key=lambda clip: crc32(clip.sentence.encode()))
    for clip in progress(candidates, "Analysing"):
        group = (clip.speaker, clip.emotion, clip.split)
        if counts[group] == clip_limit:
            continue
        try:
            values = compute_signal(clip)
        except AffettoError as error:
            left_out.append(clip.left_out(str(error)))
        else:
            counts[group] += 1
            yield clip, values
