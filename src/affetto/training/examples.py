"""Training examples, and batches that depend on nothing but the seed and the step."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from affetto.corpus.manifest import Utterance
from affetto.packs import Pack
from affetto.text.symbols import to_tokens

BATCHES_SORTED_TOGETHER = 32


class Signal(Protocol):
    """All that batching needs of an example."""

    @property
    def id(self) -> str: ...

    @property
    def signal(self) -> np.ndarray: ...


class Example(NamedTuple):
    id: str
    tokens: np.ndarray
    log_mel: np.ndarray  # (frames, bands), mapped from disk
    speaker: int  # a row of the speaker table
    emotion: str
    durations: np.ndarray  # empty before alignment

    @property
    def signal(self) -> np.ndarray:
        return self.log_mel


def load_examples(
    clips: Iterable[Utterance],
    features: Path,
    rows: Mapping[str, int],
    alignment: Path | None = None,
) -> list[Example]:
    """Without the clips that the alignment left out."""
    mels = Pack(features / "mels")
    durations = Pack(alignment / "durations") if alignment else None
    return [
        Example(
            clip.id,
            to_tokens(clip.phonemes),
            mels[clip.id],
            rows[clip.speaker],
            clip.emotion,
            durations[clip.id] if durations else np.empty(0, int),
        )
        for clip in clips
        if durations is None or clip.id in durations
    ]


class Batches[Item: Signal]:
    """Every example once an epoch, beside others of its length so that little is padding."""

    def __init__(self, examples: Sequence[Item], size: int, seed: int, longest: int | None) -> None:
        self.examples, self.size, self.seed = examples, size, seed
        # Cropped clips are all of one length, so they mix freely.
        self.lengths = np.minimum([len(example.signal) for example in examples], longest or np.inf)
        self.per_epoch = -(-len(examples) // size)
        self._epoch = lru_cache(1)(self._shuffle)

    def __getitem__(self, step: int) -> list[Item]:
        epoch, position = divmod(step, self.per_epoch)
        return [self.examples[index] for index in self._epoch(epoch)[position]]

    def _shuffle(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, epoch])
        batches = np.array_split(random.permutation(len(self.examples)), self.per_epoch)
        for start in range(0, len(batches), BATCHES_SORTED_TOGETHER):
            pool = slice(start, start + BATCHES_SORTED_TOGETHER)
            indices = np.concatenate(batches[pool])
            ordered = indices[np.argsort(self.lengths[indices], kind="stable")]
            batches[pool] = np.array_split(ordered, len(batches[pool]))
        return [batches[index] for index in random.permutation(len(batches))]
