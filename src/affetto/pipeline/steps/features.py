"""Audio decoded once, mels and phonemes. Its manifest holds the clips that can be trained on."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import batched
from pathlib import Path

import numpy as np

from affetto.audio.mel import log_mel
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import Speech
from affetto.corpus.manifest import Utterance, read_manifest, write_left_out, write_manifest
from affetto.corpus.recordings import Recordings, read_clip
from affetto.errors import AffettoError
from affetto.packs import write_pack
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.shards import Shard
from affetto.text.phonemes import to_phonemes
from affetto.text.symbols import to_tokens

CLIPS_MAPPED = 200  # at once, since what has been read stays in memory until the map is closed


def run(work: Work, source: Path, corpus: Path, mel: MelSettings, shard: Shard) -> None:
    pronounce, kept, left_out = cache(to_phonemes), [], []

    def decoded() -> Iterator[tuple[str, np.ndarray]]:
        for clip in progress(shard.part(read_manifest(corpus)), "Reading"):
            try:
                prepared, audio = prepare_clip(clip, read_clip(source / clip.file), mel, pronounce)
            except AffettoError as error:
                left_out.append(clip.left_out(f"{clip.id}: {error}"))
            else:
                kept.append(prepared)
                yield clip.id, audio

    def mels() -> Iterator[tuple[str, np.ndarray]]:
        for clips in batched(progress(kept, "Mels"), CLIPS_MAPPED, strict=False):
            recordings = Recordings(work.out)
            yield from ((clip.id, log_mel(recordings[clip.id].audio, mel)) for clip in clips)

    write_pack(work.out / "audio", decoded(), "float16")
    mel.write(work.out / "mel.json")
    write_pack(work.out / "mels", mels(), "float32")
    write_manifest(work.out, kept)
    write_left_out(work.out, left_out)


def prepare_clip(
    clip: Utterance, speech: Speech, mel: MelSettings, pronounce: Callable[[str], str]
) -> tuple[Utterance, np.ndarray]:
    """Return `clip` with its duration and phonemes, and its audio at `mel.sample_rate`.

    Raises `AffettoError` if the text cannot be pronounced, or has more tokens than there are frames.
    """
    phonemes = pronounce(clip.text)
    audio = speech.at(mel.sample_rate)
    frame_count = len(audio) // mel.hop
    token_count = len(to_tokens(phonemes))
    if frame_count < token_count:
        raise AffettoError(f"too short for its text: {frame_count} frames, {token_count} tokens")
    return clip._replace(seconds=speech.seconds, phonemes=phonemes), audio
