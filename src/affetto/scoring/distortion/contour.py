"""Harvest's second stage: one smooth contour from the scored candidates of each millisecond."""

from itertools import pairwise

import numpy as np
from scipy import signal

NEIGHBOUR, JUMP, REACH = 0.05, 0.008, 0.18  # shares of F0
SHORTEST_MS, FURTHEST_MS, MISSES, BRIDGED_MS, SETTLING_MS = 7, 101, 4, 8, 300
FEWEST_CYCLES = 2.2
SMOOTHING = signal.butter(2, 30, fs=1000)


def best_contour(candidates: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Both are (milliseconds, candidates), with 0 for none."""
    kept = _supported(candidates)
    candidates, scores = candidates * kept, scores * kept
    best = np.take_along_axis(candidates, scores.argmax(1)[:, None], 1)[:, 0]
    last, trend = best[1:-1], 2 * best[1:-1] - best[:-2]
    steady = (abs(best[2:] - trend) <= JUMP * abs(trend)) | (abs(best[2:] - last) <= JUMP * last)
    best[:2], best[2:] = 0, best[2:] * steady
    best[-1] = 0
    sections = [s for s in _sections(best) if len(s) >= SHORTEST_MS]
    seeds = np.zeros_like(best)
    for section in sections:
        seeds[section] = best[section]
    grown = [_grown(seeds, section, candidates) for section in sections]
    lasting, mean = [], 0.0
    for span, f0 in grown:
        mean = (mean + f0[span[:-1]].sum()) / (len(span) - 1)  # WORLD carries the last one's over
        if mean * (len(span) - 1) / 1000 > FEWEST_CYCLES:
            lasting.append((span, f0))
    return _smoothed(_bridged(_merged(lasting, candidates, scores) if lasting else seeds))


def _sections(contour: np.ndarray) -> list[range]:
    edges = np.flatnonzero(np.diff(contour > 0, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2)]


def _supported(candidates: np.ndarray) -> np.ndarray:
    """Those with a near one in the millisecond before or after."""
    supported, inner = np.ones(candidates.shape, bool), candidates[1:-1]
    supported[1:-1] = False
    for neighbour in (*candidates[:-2].T, *candidates[2:].T):
        supported[1:-1] |= abs(inner - neighbour[:, None]) <= NEIGHBOUR * inner
    return supported


def _grown(seeds: np.ndarray, section: range, candidates: np.ndarray) -> tuple[range, np.ndarray]:
    """A section alone, carried on at each end through the nearest candidates."""
    contour, ends = np.zeros_like(seeds), []
    contour[section] = seeds[section]
    for end, way in ((section[0], -1), (section[-1], 1)):
        for time in range(end + way, end + way * (FURTHEST_MS + 1), way):
            if not 0 <= time < len(contour) or abs(time - end) > MISSES:
                break
            nearest = candidates[time, abs(candidates[time] - contour[end]).argmin()]
            if abs(nearest - contour[end]) <= REACH * contour[end]:
                contour[time], end = nearest, time
        ends.append(end)
    return range(ends[0], ends[1] + 1), contour


def _merged(
    grown: list[tuple[range, np.ndarray]], candidates: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Where two overlap, the one whose candidates score higher."""
    # WORLD begins with the first section and orders the rest by one pass of swaps, not a full sort.
    order = list(range(len(grown)))
    for at in range(1, len(order)):
        order[at - 1 : at + 1] = sorted(order[at - 1 : at + 1], key=lambda n: grown[n][0].start)
    reached, merged = grown[0]
    for span, contour in (grown[number] for number in order[1:] if number):
        start = span.start
        if span.start >= reached.stop:
            reached = span
        elif span.start >= reached.start and span.stop <= reached.stop:
            continue
        else:
            both = slice(span.start, reached.stop)
            held, new = (
                (scores[both] * (candidates[both] == f0[both, None])).max(1).sum()
                for f0 in (merged, contour)
            )
            start, reached = reached[-1] if held > new else start, range(reached.start, span.stop)
        merged[start : span.stop] = contour[start : span.stop]
    return merged


def _bridged(contour: np.ndarray) -> np.ndarray:
    for before, after in pairwise(_sections(contour)):
        if (gap := after.start - before.stop) <= BRIDGED_MS:
            line = np.linspace(contour[before[-1]] + 1, contour[after[0]] - 1, gap + 2)
            contour[before.stop : after.start] = line[1:-1]
    return contour


def _smoothed(contour: np.ndarray) -> np.ndarray:
    for section in _sections(contour):
        held = np.pad(contour[section], SETTLING_MS, "edge")
        contour[section] = signal.filtfilt(*SMOOTHING, held)[SETTLING_MS:-SETTLING_MS]
    return contour
