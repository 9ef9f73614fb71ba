"""The loops of a tiled convolution. A run of tiles goes from input to output within one core's cache."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy import float32, ndarray

from affetto.backbones.simd import LANES, ROWS, WIDTH, multiply, prefetch

RUN = 36  # tiles that share one reading of the weights
LINES = ROWS * LANES // WIDTH // 2  # of the cache, for each block: a tile has two factors an output
# The series of sin(πx), which holds to float32's precision up to x = ½. `sin` is not vectorised.
SINE = tuple(float32((-1) ** (n // 2) * math.pi**n / math.factorial(n)) for n in range(11, 0, -2))

# Counting references to the arrays would add half to a narrow convolution's time.
OPTIONS: dict[str, Any] = {"_nrt": False, "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_inner = numba.njit(no_cpython_wrapper=True, **OPTIONS)  # type: ignore[call-overload]


class Factored(NamedTuple):
    into: ndarray  # (factors, a tile's inputs), with rows of zeros up to a multiple of ROWS
    weights: ndarray  # (factors, channels / LANES, channels or their pairs, LANES)
    back: ndarray  # (a tile's outputs, factors)
    bias: ndarray
    dilation: int


class Streams(NamedTuple):
    """Each is (batch, time, channels). The residual may be empty."""

    x: ndarray
    residual: ndarray
    out: ndarray
    tiles: int  # in each sequence


class Scratch(NamedTuple):
    window: ndarray  # (a tile's inputs, channels)
    factors: ndarray  # (factors, RUN, channels)
    mixed: ndarray  # the same


@numba.njit(cache=True, nogil=True, **OPTIONS)
def convolve(
    first: int, end: int, conv: Factored, snake: ndarray, slope: float, data: Streams, own: Scratch
) -> None:
    """From one tile up to another. The activation is `snake`'s or, if that is empty, a leaky ReLU."""
    inputs, outputs, stride, phases = data.x.shape[2], len(conv.bias), len(conv.back), conv.dilation
    edge = (len(own.window) - stride) // 2 * phases
    for run in range(first, end, RUN):
        tiles = min(RUN, end - run)
        for tile in range(tiles):
            sequence, start = _place(run + tile, conv, data)
            _gather(data.x[sequence], start - edge, phases, snake, float32(slope), own.window)
            _product(conv.into, own.window, own.factors[:, tile], inputs)
        sequence, start = _place(run, conv, data)
        ahead = (sequence * data.x.shape[1] + start) * outputs
        for factor in range(len(conv.weights)):
            factors, mixed = own.factors[factor], own.mixed[factor]
            for panel in range(outputs // LANES):
                for row in range(0, tiles, ROWS):
                    multiply(factors, conv.weights[factor, panel], mixed, row, 0, panel * LANES)
                    ahead = _fetch(data, ahead, RUN * stride * outputs)
        for tile in range(tiles):
            _product(conv.back, own.mixed[:, tile], own.window, outputs)
            sequence, start = _place(run + tile, conv, data)
            _scatter(own.window[:stride], sequence, start, conv, data)


@_inner
def _place(tile: int, conv: Factored, data: Streams) -> tuple[int, int]:
    """Its sequence and first instant. A dilation makes phases, which take turns, each as if plain."""
    own, phases = tile % data.tiles, conv.dilation
    return tile // data.tiles, own // phases * len(conv.back) * phases + own % phases


@_inner
def _fetch(data: Streams, ahead: int, lead: int) -> int:
    """A little of what this run will write and the next will read, while the multipliers work."""
    for _ in range(LINES):
        prefetch(data.out, ahead)
        prefetch(data.x, ahead + lead)
        if len(data.residual):
            prefetch(data.residual, ahead)
        ahead += WIDTH
    return ahead


@_inner
def _product(a: ndarray, b: ndarray, out: ndarray, columns: int) -> None:
    for column in range(0, columns, LANES):
        for row in range(0, len(a), ROWS):
            multiply(a, b, out, row, column, column)


@_inner
def _gather(x: ndarray, start: int, step: int, snake: ndarray, slope: float, into: ndarray) -> None:
    for row in range(len(into)):
        instant = start + row * step
        if instant < 0 or instant >= len(x):
            for c in range(x.shape[1]):
                into[row, c] = 0
        elif len(snake):
            for c in range(x.shape[1]):
                y = x[instant, c] * snake[0, c] + snake[1, c]
                into[row, c] = y + _sine_squared(y * snake[2, c]) * snake[3, c]
        else:
            for c in range(x.shape[1]):
                y = x[instant, c]
                into[row, c] = y if y > 0 else y * slope


@_inner
def _sine_squared(half_turns: float32) -> float32:
    near, series = half_turns - np.rint(half_turns), float32(0)
    square = near * near
    for term in SINE:
        series = series * square + term
    return series * series * square


@_inner
def _scatter(rows: ndarray, sequence: int, start: int, conv: Factored, data: Streams) -> None:
    out = data.out[sequence]
    for row in range(len(rows)):
        instant = start + row * conv.dilation
        if instant >= len(out):
            break
        if len(data.residual):
            for c in range(len(conv.bias)):
                out[instant, c] = rows[row, c] + conv.bias[c] + data.residual[sequence, instant, c]
        else:
            for c in range(len(conv.bias)):
                out[instant, c] = rows[row, c] + conv.bias[c]
