"""Solving the CDE (Eq. 4): by a tuned loop where steps are fixed and the path linear, or by torchcde."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from affetto.adapters.bridge.field import Dropout, VectorField, of_rows
from affetto.adapters.bridge.path import Path
from affetto.adapters.bridge.settings import CdeSettings
from affetto.backbones.replay import replays
from affetto.backbones.replay_gradients import ReplayedStep
from affetto.errors import AffettoError

# Butcher tableaux: each later stage's weights, then the step's. RK4 is the 3/8 rule, as in torchcde.
TABLEAUX: dict[str, list[list[float]]] = {
    "euler": [[1.0]],
    "midpoint": [[1 / 2], [0, 1]],
    "rk4": [[1 / 3], [-1 / 3, 1], [1, -1, 1], [1 / 8, 3 / 8, 3 / 8, 1 / 8]],
}
BYTES_KEPT = 1.5e9  # of activations; later steps are computed again in the backward pass
MAPS_KEPT = 12  # (hidden, width) arrays that one evaluation of one layer saves


def grid(knots: int, step: float) -> np.ndarray:
    """A solver's times. Each phone's last step is cut short, so that none straddles a knot."""
    within = np.arange(0, 1 - 1e-6, step)
    return np.append(np.arange(knots - 1)[:, None] + within, knots - 1)


def solve(
    field: VectorField, start: Tensor, path: Path, settings: CdeSettings
) -> tuple[Path, list[np.ndarray]]:
    """The states, and for each row the times that they are at, in knots."""
    if settings.step > 1:  # a step that spans phones follows their chord
        times = [np.append(np.arange(0, n - 1 - 1e-6, settings.step), n - 1) for n in path.lengths]
        path = path.at(times)
    else:
        times = [grid(knots, settings.step) for knots in path.lengths]
    fixed = not (settings.adaptive or settings.adjoint) and settings.interpolation == "linear"
    order = np.argsort(-path.lengths, kind="stable")
    way = (replayed if replays(start.device) else tuned) if fixed else general
    states = way(field, start[order.tolist()], path.rows(order), settings)
    _require_finite(states)
    return Path(states[np.argsort(order).tolist()], np.array([len(row) for row in times])), times


def advance(
    field: VectorField, solver: str, state: Tensor, drive: Tensor, dropout: Dropout
) -> Tensor:
    changes, stage = [], state
    for weights in TABLEAUX[solver]:
        changes.append(field(stage, drive, dropout))
        stage = state
        for weight, change in zip(weights, changes, strict=True):
            stage = stage.add(change, alpha=weight)
    return stage


def tuned(field: VectorField, start: Tensor, path: Path, settings: CdeSettings) -> Tensor:
    """Rows come longest first, and leave the batch as they finish."""
    tableau, sizes = TABLEAUX[settings.solver], np.diff(grid(2, settings.step)).tolist()
    dropout, states, kept = field.dropout(len(start)), [start], 0
    row_bytes = len(tableau) * MAPS_KEPT * start.shape[1] * settings.width * start.element_size()

    onward = partial(advance, field, settings.solver)
    drives = field.drive(path.values[:, : path.lengths[0]].diff(dim=1))
    for segment, drive in enumerate(drives.unbind(1)):
        rows = int((path.lengths > segment + 1).sum())
        dropout = of_rows(dropout, slice(rows))
        for size in sizes:
            kept += rows * row_bytes * (torch.is_grad_enabled() and start.requires_grad)
            # The other kind keeps each step's graph, whose nodes fragment the heap by gigabytes.
            step = onward if kept <= BYTES_KEPT else partial(checkpoint, onward, use_reentrant=True)
            states.append(step(states[-1][:rows], drive[:rows] * size, dropout))
    return pad_sequence(states)


def replayed(field: VectorField, start: Tensor, path: Path, settings: CdeSettings) -> Tensor:
    """A graph has one shape, so rows that finish stay in the batch, with nothing to drive them."""
    onward = partial(advance, field, settings.solver, dropout=field.dropout(len(start)))
    step, states = ReplayedStep(onward, field), [start]
    held = path.at([np.minimum(np.arange(path.lengths[0]), n - 1) for n in path.lengths])
    drives = field.drive(held.values.diff(dim=1)).to(start.dtype)
    sizes = drives.new_tensor(np.diff(grid(2, settings.step)))
    for drive in (drives[:, :, None] * sizes[:, None]).flatten(1, 2).unbind(1):
        states.append(step.of(states[-1], drive))
    return torch.stack(states, dim=1)


def general(field: VectorField, start: Tensor, path: Path, settings: CdeSettings) -> Tensor:
    """An adaptive solver takes each row alone, or one row's error would set another's steps."""
    dropout, solved = field.dropout(len(start)), []
    alone = [slice(row, row + 1) for row in range(len(start))]
    for rows in alone if settings.adaptive else [slice(None)]:
        values = path.values[rows, : path.lengths[rows].max()]
        if values.shape[1] == 1:
            solved += list(start[rows, None])
        else:
            product = _Product(field, of_rows(dropout, rows))
            solved += list(_by_torchcde(product, start[rows], values, settings))
    return pad_sequence(solved, batch_first=True)


class _Product(nn.Module):
    def __init__(self, field: VectorField, dropout: Dropout) -> None:
        super().__init__()
        self.field, self.dropout = field, dropout

    def prod(self, _: Tensor, state: Tensor, slope: Tensor) -> Tensor:
        _require_finite(state)  # or an adaptive solver shrinks its step to nothing
        return self.field(state, self.field.drive(slope), self.dropout)


def _by_torchcde(product: _Product, start: Tensor, values: Tensor, settings: CdeSettings) -> Tensor:
    import torchcde

    if settings.interpolation == "cubic":
        values = torchcde.hermite_cubic_coefficients_with_backward_differences(values)
        control = torchcde.CubicSpline(values)
    else:
        control = torchcde.LinearInterpolation(values)
    knots = control.grid_points
    # Either option makes a step that starts on a knot read its own segment, not the one before.
    options = {"jump_t": knots} if settings.adaptive else {"perturb": True}
    adjoint = {"adjoint_params": (*product.parameters(), values)} if settings.adjoint else {}
    return torchcde.cdeint(
        control,
        product,
        start,
        knots.new_tensor(grid(len(knots), settings.step)),
        adjoint=settings.adjoint,
        method=settings.solver,
        options=options,
        atol=settings.tolerance,
        rtol=settings.tolerance,
        **adjoint,
    )


def _require_finite(states: Tensor) -> None:
    if not states.isfinite().all():
        raise AffettoError(
            "The CDE's state stopped being finite. Check the phone states and the weights; in "
            "training, lower the learning rate."
        )
