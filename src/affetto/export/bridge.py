"""A bridge for one utterance, with its solver as a loop in the graph."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.jit._script import script
from torch.jit._trace import trace

from affetto.adapters.bridge.bridge import Bridge
from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.layers import for_inference
from affetto.adapters.bridge.path import SHORTEST
from affetto.adapters.bridge.solvers import advance, grid
from affetto.adapters.bridge.unet import Mask
from affetto.errors import AffettoError
from affetto.export.lowering import Lowered

UNMASKED = [Mask()] * 4


class Segment(nn.Module):
    """The states after each of the solver's steps through one phone."""

    def __init__(self, cde: Cde, sizes: list[float]) -> None:
        super().__init__()
        self.field, self.settings, self.sizes = cde.field, cde.settings, sizes

    def forward(self, state: Tensor, drive: Tensor) -> Tensor:
        states, dropout = [state], [UNMASKED] * self.settings.layers
        for size in self.sizes:
            states.append(
                advance(self.field, self.settings.solver, states[-1], drive * size, dropout)
            )
        return torch.cat(states[1:])


class Loop(nn.Module):
    def __init__(self, segment: nn.Module) -> None:
        super().__init__()
        self.segment = segment

    def forward(self, states: Tensor, drives: Tensor) -> Tensor:
        for phone in range(drives.size(0)):
            states = torch.cat([states, self.segment(states[-1:], drives[phone].unsqueeze(0))])
        return states


class TracedBridge(nn.Module):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge = bridge = for_inference(bridge)
        if isinstance(bridge, Cde):
            own = bridge.settings
            if own.adaptive or own.interpolation != "linear" or own.step > 1:
                raise AffettoError(
                    "Only a CDE with a fixed step of at most 1, on a linear path, can be exported. "
                    "Train one with those settings."
                )
            self.sizes = np.diff(grid(2, own.step)).tolist()
            example = torch.zeros(1, own.layers * own.hidden), torch.zeros(1, own.width + 1)
            with Lowered():
                segment = trace(Segment(bridge, self.sizes), example, check_trace=False)
            self.solve = script(Loop(segment))

    def forward(self, states: Tensor, durations: Sequence[Tensor]) -> Tensor:
        return self.alone(states, durations[0])

    def alone(self, states: Tensor, durations: Tensor) -> Tensor:
        bridge, phones, lengths = self.bridge, states[0], durations.float().clamp_min(SHORTEST)
        times = torch.cat([torch.zeros(1), lengths.cumsum(0)])[:, None]
        times = times * (bridge.frame_seconds or 1 / times[-1])
        path = torch.cat([torch.cat([phones, phones[-1:]]), times], dim=1)
        path = path if bridge.closed else path[:-1]
        owners = torch.repeat_interleave(durations)
        knots, within = torch.arange(phones.shape[0]), torch.zeros(phones.shape[0])
        if bridge.by_frame:
            starts = durations.cumsum(0) - durations
            knots, within = (
                owners,
                (torch.arange(owners.shape[0]) - starts[owners]) / lengths[owners],
            )
        if isinstance(bridge, Cde):
            hidden = self._solved(bridge, path, knots, within)
        else:
            hidden = bridge.get_submodule("lstm")(path[:, None])[0][knots, 0]
        residual = bridge.readout.head(bridge.readout.features(hidden[:, None], UNMASKED))[:, 0]
        return bridge.gate * (residual if bridge.by_frame else residual[owners])[None]

    def _solved(self, cde: Cde, path: Tensor, knots: Tensor, within: Tensor) -> Tensor:
        start = cde.lifted(cde.initial(path.flip(0)[None])[0][:, -1])
        states = self.solve(start, cde.field.drive(path[1:] - path[:-1]))[:, -cde.settings.hidden :]
        step = (within / cde.settings.step).floor().clamp_max(len(self.sizes) - 1).long()
        share = (within - step * cde.settings.step) / torch.tensor(self.sizes)[step]
        below = knots * len(self.sizes) + step
        return states[below].lerp(torch.cat([states[1:], states[-1:]])[below], share[:, None])
