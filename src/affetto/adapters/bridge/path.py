"""The duration-augmented control path (Eq. 2), and reading a path between its knots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

SHORTEST = 1e-3  # frames, so that time always moves


class Path(NamedTuple):
    values: Tensor  # (batch, knots, channels); past its own length, a row is ignored
    lengths: np.ndarray

    def at(self, positions: Sequence[np.ndarray]) -> Path:
        """Each row at its own positions, counted in knots, by linear interpolation."""
        where = _padded(positions).unsqueeze(2)
        below, above = (
            self.values.gather(1, end.long().to(self.values.device).expand(-1, -1, self.channels))
            for end in (where.floor(), where.ceil())
        )
        lengths = np.array([len(row) for row in positions])
        return Path(below.lerp(above, where.frac().to(below.device, below.dtype)), lengths)

    def rows(self, order: np.ndarray) -> Path:
        return Path(self.values[order.tolist()], self.lengths[order])

    @property
    def channels(self) -> int:
        return self.values.shape[2]


def control_path(
    states: Tensor, durations: Sequence[np.ndarray], frame_seconds: float | None, closed: bool
) -> Path:
    """Each phone's state, then its start: in seconds, or with no `frame_seconds` as a share.

    A `closed` path has one more knot, where its last phone ends.
    """
    times = [np.cumsum([0, *np.maximum(row, SHORTEST)]) for row in durations]
    times = [(row * (frame_seconds or 1 / row[-1]))[: None if closed else -1] for row in times]
    phones = Path(states, np.array([len(row) for row in durations]))
    held = phones.at(
        [np.minimum(np.arange(len(t)), n - 1) for t, n in zip(times, phones.lengths, strict=True)]
    )
    time = _padded(times).unsqueeze(2).to(states.device, states.dtype)
    return Path(torch.cat([held.values, time], dim=2), held.lengths)


def frame_positions(durations: np.ndarray) -> np.ndarray:
    """Where each frame starts, in phones."""
    starts = np.cumsum(durations) - durations
    phone = np.repeat(np.arange(len(durations)), durations)
    return phone + (np.arange(len(phone)) - starts[phone]) / durations[phone]


def _padded(rows: Sequence[np.ndarray]) -> Tensor:
    return pad_sequence([torch.from_numpy(row.astype(float)) for row in rows], batch_first=True)
