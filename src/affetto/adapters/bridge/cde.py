"""The neural controlled differential equation."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.bridge.bridge import Bridge
from affetto.adapters.bridge.field import VectorField
from affetto.adapters.bridge.layers import for_inference
from affetto.adapters.bridge.path import Path
from affetto.adapters.bridge.settings import CdeSettings
from affetto.adapters.bridge.solvers import solve


class Cde(Bridge):
    def __init__(self, channels: int, frame_seconds: float, settings: CdeSettings) -> None:
        hidden = settings.hidden
        super().__init__(channels, hidden, frame_seconds, settings, settings.sampling == "frame")
        self.settings = settings
        self.initial = nn.LSTM(channels + 1, hidden, batch_first=True)
        self.lifts = nn.ModuleList(
            nn.Sequential(nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, hidden))
            for _ in range(settings.layers - 1)
        )
        self.field = VectorField(channels + 1, settings)

    def start(self, path: Path) -> Tensor:
        """Z₀ for every layer. The LSTM reads the path backwards, so the first phone comes last."""
        backwards = path.at([np.arange(length)[::-1] for length in path.lengths])
        with torch.autocast(path.values.device.type, enabled=False):  # the state is never rounded
            read = Path(self.initial(backwards.values)[0], path.lengths)
            return self.lifted(read.at(list(path.lengths[:, None] - 1)).values[:, 0])

    def lifted(self, lowest: Tensor) -> Tensor:
        starts = [lowest]
        for lift in self.lifts:
            starts.append(lift(starts[-1]))
        return torch.cat(starts, dim=1)

    def hidden_states(self, path: Path, positions: Sequence[np.ndarray]) -> Path:
        """The top layer's. Between two of the solver's steps they are interpolated."""
        relaid = path.values.is_cpu and not torch.is_grad_enabled()
        field = for_inference(self.field) if relaid else self.field
        states, times = solve(field, self.start(path), path, self.settings)
        steps = [np.interp(p, t, np.arange(len(t))) for p, t in zip(positions, times, strict=True)]
        return Path(states.values[..., -self.settings.hidden :], states.lengths).at(steps)
