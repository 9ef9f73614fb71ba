"""Writing each token's duration, from whatever knows when a clip's phones are spoken."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from affetto.align.intervals import durations_from
from affetto.align.textgrids import Timing
from affetto.audio.settings import MelSettings
from affetto.corpus.manifest import Utterance, require_few_losses, write_left_out
from affetto.errors import AffettoError
from affetto.packs import Pack, write_pack
from affetto.progress import progress


def write_durations(
    out: Path,
    clips: Sequence[Utterance],
    timing: Callable[[Utterance], Timing],
    features: Path,
    mel: MelSettings,
    max_left_out: float,
) -> None:
    mels, frame_rate, left_out = Pack(features / "mels"), mel.sample_rate / mel.hop, []

    def durations() -> Iterator[tuple[str, np.ndarray]]:
        for clip in progress(clips, "Timing"):
            try:
                frames = len(mels[clip.id])
                yield clip.id, durations_from(timing(clip), clip.phonemes, frames, frame_rate)
            except AffettoError as error:
                left_out.append(clip.left_out(f"{clip.id}: {error}"))

    write_pack(out / "durations", durations(), "int32")
    if clips:  # a shard may have none
        require_few_losses(left_out, len(clips) - len(left_out), max_left_out)
    write_left_out(out, left_out)
