"""Bases in which a convolution over a tile is one product for each factor."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray

POINTS = 0, 1, -1, 2, -2, 0.5, -0.5  # and infinity: those that round least


class Basis(NamedTuple):
    into: ndarray  # (factors, a tile's inputs)
    taps: ndarray  # (factors, kernel)
    back: ndarray  # (factors, a tile's outputs)


@cache
def best_basis(kernel: int, lowered: bool) -> Basis:
    """Winograd's has the fewest factors, but magnifies rounding too much for bfloat16 or many taps."""
    return _winograd() if kernel == 3 and not lowered else _fourier(kernel)


def _winograd() -> Basis:
    """Six outputs of three taps from eight products, by evaluating polynomials at POINTS."""
    tile, taps, back = (
        np.vstack([np.vander(POINTS, size, increasing=True), np.eye(size)[-1]])
        for size in (8, 3, 6)
    )
    return Basis(np.linalg.inv(tile).T, taps, back)


def _fourier(kernel: int) -> Basis:
    """A complex product takes three real ones:
    (a + ib)(c + id) = (a + b)c − b(c + d) + i((a + b)c + a(d − c))."""
    size = 6 * math.ceil(kernel / 3) + kernel - 1
    signal = np.fft.rfft(np.eye(size), axis=0)
    (a, b), (c, d) = ((own.real, own.imag) for own in (signal, signal[:, :kernel].conj()))
    unit = np.eye(size // 2 + 1)
    real, imaginary = (np.fft.irfft(own)[:, : size - kernel + 1] for own in (unit, 1j * unit))
    factors = (a + b, b, a), (c, c + d, d - c), (real + imaginary, -real, imaginary)
    # The first and last bins are real, and need only the first product.
    return Basis(
        *(np.vstack([first, second[1:-1], third[1:-1]]) for first, second, third in factors)
    )
