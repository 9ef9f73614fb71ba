"""From a TextGrid's intervals to whole frames for each of the backbone's tokens.

Its phones are paired with ours, which may differ a little. A symbol owns the blank after it; a
pause goes to the space and punctuation between two words, and the opening silence to the first
blank. Word boundaries stay where they are. Inside a word, tokens share their phone's frames
evenly, and each gets one at least if the word has that many.
"""

from collections.abc import Sequence
from itertools import pairwise

import librosa
import numpy as np

from affetto.align.phones import PHONE, VOWELS, Phone, phones_of, plain_name
from affetto.align.textgrids import Interval, Timing
from affetto.errors import AffettoError

WORD_EDGE_COST, EXTRA_PHONE_COST = 0.7, 0.3  # beside 1 for a vowel against a consonant
WORST_MISMATCH = 0.4  # the mean cost; the same words have about 0.1, and other words 0.6
LENGTH_TOLERANCE = 0.1  # seconds


def durations_from(timing: Timing, phonemes: str, frames: int, frame_rate: float) -> np.ndarray:
    """They sum to `frames`."""
    if abs(timing.seconds - frames / frame_rate) > LENGTH_TOLERANCE:
        raise AffettoError(
            f"its TextGrid lasts {timing.seconds:.2f} s, but its audio {frames / frame_rate:.2f} s"
        )
    ours, tokens = phones_of(phonemes), 2 * len(phonemes) + 1
    starts, ends = (
        (np.array([phone[:2] for phone in timing.phones]).T * frame_rate)
        .round()
        .clip(0, frames)
        .astype(int)
    )
    word_starts = {round(word.start, 3) for word in timing.words}
    initial = [round(phone.start, 3) in word_starts for phone in timing.phones]

    fixed = {0: 0, 1: starts[0], tokens: frames}  # a token's first frame
    loose: dict[int, int] = {}
    if ends[-1] < frames:
        fixed[min(2 * ours[-1].end + 1, tokens - 1)] = ends[-1]
    for i, j in _pairs(ours, [plain_name(phone.label) for phone in timing.phones], initial):
        first, pause = 2 * ours[i].start + 1, ends[j - 1] < starts[j]
        (fixed if pause or initial[j] or ours[i].begins_word else loose)[first] = starts[j]
        if pause:
            fixed[min(2 * ours[i - 1].end + 1, first - 1)] = ends[j - 1]

    wanted = np.interp(np.arange(tokens + 1), *np.array(sorted((loose | fixed).items())).T)
    sounded = np.zeros(tokens, bool)
    sounded[[2 * match.start(2) + 1 for match in PHONE.finditer(phonemes)]] = True
    if np.any(np.diff(wanted) < 0):
        raise AffettoError("its TextGrid's intervals overlap")
    return np.concatenate(
        [_shared(wanted[a : b + 1], sounded[a:b]) for a, b in pairwise(sorted(fixed))]
    )


def timing_of(phonemes: str, edges: np.ndarray, seconds: float) -> Timing:
    """From the time at which each symbol starts, and the last ends."""
    times, phones = edges.clip(0, seconds).tolist(), phones_of(phonemes)
    spans = [Interval(times[phone.start], times[phone.end], phone.name) for phone in phones]
    firsts = [span for span, phone in zip(spans, phones, strict=True) if phone.begins_word]
    return Timing(seconds, firsts, spans)  # of a word, only the start is used


def _pairs(
    ours: Sequence[Phone], theirs: Sequence[str], initial: Sequence[bool]
) -> list[tuple[int, int]]:
    """The phones that begin together, after the first."""
    names = [phone.name.rstrip("012") for phone in ours]
    if names == theirs:
        return [(index, index) for index in range(1, len(names))]
    unlike = np.not_equal.outer(np.array(names, object), np.array(theirs, object))
    vowels = ([name in VOWELS for name in side] for side in (names, theirs))
    sound = np.where(np.array(theirs) == "", 0.3, (unlike + 1.0 * np.not_equal.outer(*vowels)) / 2)
    edges = np.not_equal.outer([phone.begins_word for phone in ours], initial) * any(initial)
    extra = np.array([0, EXTRA_PHONE_COST, EXTRA_PHONE_COST])
    path = librosa.sequence.dtw(C=sound + WORD_EDGE_COST * edges, weights_add=extra)[1][::-1]
    together = (np.diff(path, axis=0) == 1).all(axis=1)
    if sound[*path.T].sum() + EXTRA_PHONE_COST * (~together).sum() > WORST_MISMATCH * len(path):
        raise AffettoError("its TextGrid is of other words")
    return path[1:][together].tolist()


def _shared(wanted: np.ndarray, sounded: np.ndarray) -> np.ndarray:
    """Durations between two fixed boundaries, with the ones inside as near `wanted` as can be."""
    count, spare = len(sounded), int(wanted[-1] - wanted[0]) - len(sounded)
    if spare < 0:  # blanks, marks and spaces go without first
        return (np.argsort(np.argsort(~sounded, kind="stable")) < count + spare).astype(int)
    ahead = wanted - wanted[0] - np.arange(count + 1)  # spare frames used, which may never fall
    rising = (np.maximum.accumulate(ahead) + np.minimum.accumulate(ahead[::-1])[::-1]) / 2
    return np.diff(rising[1:-1].clip(0, spare).round(), prepend=0, append=spare).astype(int) + 1
