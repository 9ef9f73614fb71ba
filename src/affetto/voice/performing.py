"""From requests to chunks of audio, a phrase at a time."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import groupby, tee
from typing import Any, NamedTuple

import numpy as np
import torch

from affetto.errors import AffettoError
from affetto.hardware import repeatably
from affetto.memory import trim_heap_periodically
from affetto.text.script import Passage, Phrase, phrased
from affetto.voice.isolation import use_standard_defaults
from affetto.voice.joining import Joiner, Performance, Timed
from affetto.voice.manner import Manner
from affetto.voice.speaker import Cue, Speaker

SILENCE_CHUNK_SECONDS = 60  # a longer pause comes in several chunks


class Request(NamedTuple):
    key: Hashable  # equal for requests that sound the same
    passages: list[Passage]
    phonemes: list[str]  # of each
    manner: Callable[[Mapping[str, Any]], Manner]  # from a word's marks
    seed: int
    opening: int | None = None  # the most phonemes of the first phrase


class Line(NamedTuple):
    request: Request
    joiner: Joiner
    phrase: Phrase
    cue: Cue
    lead: float  # seconds of silence before it
    gap: float | None


def perform(
    backend: Speaker, requests: Sequence[Request], streaming: bool = False
) -> Iterator[tuple[Request, Performance]]:
    lines, ahead = tee(line for request in requests for line in _lines(backend, request))
    spoken = backend.speak((line.cue for line in ahead), streaming)
    for request, joiner, phrase, cue, lead, gap in lines:
        # Not across a yield, or the caller would be left in them.
        with (
            use_standard_defaults(),
            torch.inference_mode(),
            repeatably(backend.device, tf32=False),
        ):
            audio, starts = next(spoken)
        trim_heap_periodically()
        if not np.isfinite(audio).all():
            strength = max(manner.strength for manner in cue.manners.values())
            raise AffettoError(
                f"The voice breaks down at a strength of {strength:g}. Lower the strength."
            )
        times = starts / backend.sample_rate
        words = [
            Timed(
                word.written,
                *(times[backend.token_at(cue.phonemes, n)] for n in (word.start, word.end)),
            )
            for word in phrase.words
            if word.written
        ]
        if lead:
            for seconds in _split_pause(lead):
                yield request, joiner.silence(seconds)
        first_gap, *later_gaps = _split_pause(gap or 0)
        manners = frozenset(cue.manners.values())
        yield request, joiner.add(audio, words, manners, None if gap is None else first_gap)
        for seconds in later_gaps:
            yield request, joiner.silence(seconds)


def _split_pause(seconds: float) -> list[float]:
    """Return durations that add up to `seconds`. The first takes the remainder."""
    extra_count = max(0, int(seconds // SILENCE_CHUNK_SECONDS) - 1)
    return [seconds - extra_count * SILENCE_CHUNK_SECONDS, *[SILENCE_CHUNK_SECONDS] * extra_count]


def _lines(backend: Speaker, request: Request) -> Iterator[Line]:
    joiner, random = Joiner(backend.sample_rate), torch.Generator().manual_seed(request.seed)
    lead, opening = 0.0, request.opening
    for passage, phonemes in zip(request.passages, request.phonemes, strict=True):
        if not phonemes:
            lead = passage.pause or 0
            continue
        for phrase in (phrases := phrased(passage, phonemes, opening)):
            runs = groupby(phrase.words, lambda word: request.manner(word.marks))
            manners = {
                next(words).start * bool(n): manner for n, (manner, words) in enumerate(runs)
            }
            cue = Cue(
                phrase.phonemes, manners or {0: request.manner(passage.pieces[0].marks)}, random
            )
            last = passage is request.passages[-1] and phrase is phrases[-1]
            yield Line(request, joiner, phrase, cue, lead, passage.pause if last else phrase.gap)
            lead, opening = 0, None
