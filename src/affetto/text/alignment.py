"""Aligning two nearly equal strings in linear time."""

from rapidfuzz.distance import Levenshtein

MAX_EXACT_LENGTH = 8000  # characters of a source that is aligned as a whole
WINDOW = 1024  # characters
SEARCH_STEPS = (128, 32, 8, 2, 1)  # characters, from coarse to fine


def align_strings(source: str, target: str) -> list[tuple[int, int]]:
    """Return rising pairs of corresponding offsets, from (0, 0) to the two lengths.

    Edit distance takes quadratic time, so a long source is aligned in overlapping windows. Only the
    first half of each is kept, since the end of the target's window is an estimate.
    """
    offsets = [(0, 0)]
    while len(source) - offsets[-1][0] > MAX_EXACT_LENGTH:
        source_start, target_start = offsets[-1]
        source_window = source[source_start : source_start + WINDOW]
        target_window = _find_closest_prefix(
            source_window, target[target_start : target_start + 2 * WINDOW]
        )
        if Levenshtein.distance(source_window, target_window) > WINDOW // 2:
            break  # too little agrees to locate the window, so the rest is aligned as a whole
        middle = source_start + WINDOW // 2
        for source_end, target_end in _align_window(source_window, target_window, offsets[-1]):
            if source_end >= middle:
                source_begin, target_begin = offsets[-1]
                offsets.append((middle, min(target_end, target_begin + middle - source_begin)))
                break
            offsets.append((source_end, target_end))
    source_start, target_start = offsets[-1]
    return offsets + _align_window(source[source_start:], target[target_start:], offsets[-1])


def _find_closest_prefix(source: str, target: str) -> str:
    """Return the prefix of `target` with about the least edit distance to `source`.

    A longer one could be aligned with the wrong repetition of a sentence.
    """
    length = radius = WINDOW
    for step in SEARCH_STEPS:
        candidates = range(max(0, length - radius), length + radius + 1, step)
        length = min(candidates, key=lambda end: Levenshtein.distance(source, target[:end]))
        radius = step
    return target[:length]


def _align_window(source: str, target: str, origin: tuple[int, int]) -> list[tuple[int, int]]:
    """Return the offsets at the end of each run of edit operations, counted from `origin`."""
    return [
        (origin[0] + operation.src_end, origin[1] + operation.dest_end)
        for operation in Levenshtein.opcodes(source, target, score_hint=64)
    ]
