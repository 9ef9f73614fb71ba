"""A dry run of the steps that read a corpus, for `affetto check` and `affetto doctor`.

It has no rules of its own: it calls the functions that the steps call, and writes nothing.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affetto.audio.settings import MelSettings
from affetto.audio.waveform import Speech
from affetto.corpus import transcripts
from affetto.corpus.manifest import LeftOut, Utterance, require_few_losses
from affetto.corpus.recordings import read_clip
from affetto.corpus.settings import CorpusSettings, SplitSettings
from affetto.emotion.anchor import EmotionSpace
from affetto.errors import AffettoError
from affetto.pipeline.params import Params
from affetto.pipeline.steps.corpus import select_clips
from affetto.pipeline.steps.features import prepare_clip
from affetto.pipeline.steps.split import assign_splits
from affetto.pipeline.steps.transcribe import apply_texts, hash_untranscribed_clips
from affetto.pipeline.takes import iterate_takes
from affetto.scoring.script import held_out_script
from affetto.text.phonemes import to_phonemes

Entry = Utterance | LeftOut


class Requirements(NamedTuple):
    """The part of an experiment that decides whether it can run on a corpus."""

    corpus: CorpusSettings
    mel: MelSettings = MelSettings()
    split: SplitSettings | None = None  # None for a replay corpus, which is all for training
    needs_emotions: bool = False
    tests_neutral: bool = False
    uses_kokoro: bool = False
    kokoro_clip_limit: int | None = None

    @classmethod
    def from_params(cls, params: Params) -> Requirements:
        params = params.expanded()
        needs_emotions = "emotion_cosine" in params.scoring.metrics or any(
            params.additions(name).emotional for name in params.systems
        )
        return cls(
            corpus=params.corpus,
            mel=params.mel,
            split=params.split,
            needs_emotions=needs_emotions,
            tests_neutral=params.synthesis.neutral,
            uses_kokoro=any(system.backbone == "kokoro" for system in params.systems.values()),
            kokoro_clip_limit=params.kokoro.clips,
        )


def apply_transcripts(source: Path, clips: Sequence[Utterance], path: Path) -> list[Utterance]:
    """Return `clips` with the texts that the table at `path` has for their present audio."""
    if not (rows := transcripts.read_transcripts(path)):
        return list(clips)
    audio_hashes = hash_untranscribed_clips(source, clips)
    texts = {r.file: r.whisper_text for r in rows if r.audio_hash == audio_hashes.get(r.file)}
    return apply_texts(clips, texts | transcripts.match_corrections(rows, audio_hashes))


def inspect_clips(
    source: Path,
    clips: Sequence[Utterance],
    mel: MelSettings,
    on_decoded: Callable[[Utterance, Speech], None] | None = None,
) -> list[Entry]:
    """Return each clip as the features step would keep it, or else why it would be left out."""
    pronounce = cache(to_phonemes)

    def inspect_clip(clip: Utterance) -> Entry:
        try:
            speech = read_clip(source / clip.file)
            if clip.text and clip.language == "en":
                clip, _ = prepare_clip(clip, speech, mel, pronounce)
        except AffettoError as error:
            return clip.left_out(str(error))
        if on_decoded:
            on_decoded(clip, speech)
        return clip._replace(seconds=speech.seconds)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(inspect_clip, clips))


def validate_corpus(
    source: Path,
    listing: tuple[list[Utterance], list[LeftOut]],
    requirements: Requirements,
    inspect: Callable[[list[Utterance]], list[Entry]],
    split_lists: dict[str, Path] | None = None,
) -> tuple[list[Utterance], list[LeftOut]]:
    """Return the usable clips and those left out, or raise the error that would stop the run.

    Args:
        listing: The result of `list_clips`.
        inspect: Returns the result of `inspect_clips` for the clips that the experiment selects.
        split_lists: The files that `split.lists` names, if they are on this machine.
    """
    selected, left_out = select_clips(*listing, requirements.corpus)
    entries = inspect(selected)
    left_out += [entry for entry in entries if isinstance(entry, LeftOut)]
    clips = [entry for entry in entries if isinstance(entry, Utterance)]
    limit = requirements.corpus.max_left_out
    sizes = requirements.split
    if sizes and sizes.lists and not split_lists:
        sizes = None
    clips = assign_splits(clips, left_out, sizes, split_lists or {}, limit)
    if requirements.needs_emotions:
        training = [clip for clip in clips if clip.split == "train"]
        EmotionSpace.fit(training, {clip.id: np.zeros(1) for clip in training})
    if sizes:
        held_out_script(clips, requirements.tests_neutral)
    if requirements.uses_kokoro:
        _validate_kokoro_takes(source, clips, requirements)
    return clips, left_out


def _validate_kokoro_takes(
    source: Path, clips: Sequence[Utterance], requirements: Requirements
) -> None:
    from affetto.pipeline.steps.kokoro.takes import compute_take_signal  # imports torch

    def compute_signal(clip: Utterance) -> np.ndarray:
        if not clip.phonemes:  # Whisper has yet to transcribe it
            return np.zeros(0)
        rate = requirements.mel.sample_rate
        return compute_take_signal(clip, Speech(read_clip(source / clip.file).at(rate), rate))

    left_out: list[LeftOut] = []
    takes = iterate_takes(clips, compute_signal, requirements.kokoro_clip_limit, left_out)
    kept_count = sum(1 for _ in takes)
    require_few_losses(left_out, kept_count, requirements.corpus.max_left_out)
