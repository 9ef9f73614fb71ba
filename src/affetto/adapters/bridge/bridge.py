"""What the CDE and its LSTM baseline share: the control path, the readout and the gate."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.bridge.path import Path, control_path, frame_positions
from affetto.adapters.bridge.settings import BridgeSettings
from affetto.adapters.bridge.unet import UNet


class Bridge(nn.Module, ABC):
    def __init__(
        self,
        channels: int,
        hidden: int,
        frame_seconds: float,
        settings: BridgeSettings,
        by_frame: bool,
    ) -> None:
        super().__init__()
        self.by_frame = by_frame
        self.frame_seconds = frame_seconds if settings.time == "absolute" else None
        # Left open, as published, the path would give the last phone no length and no segment.
        self.closed = by_frame or bool(self.frame_seconds)
        self.readout = UNet(hidden, channels, settings.width, settings.dropout)
        self.gate = nn.Parameter(torch.tensor(settings.gate))

    @abstractmethod
    def hidden_states(self, path: Path, positions: Sequence[np.ndarray]) -> Path:
        """Each row's at its own positions, counted in phones."""

    def path(self, states: Tensor, durations: Sequence[np.ndarray]) -> Path:
        return control_path(states, durations, self.frame_seconds, self.closed)

    def alone(self, states: Tensor, durations: Tensor) -> Tensor:
        """For one utterance."""
        return self(states, [durations.numpy()])

    def forward(self, states: Tensor, durations: Sequence[np.ndarray]) -> Tensor:
        """The residual γZ for each frame, from (batch, phones, channels) states and whole frames."""
        frames = [frame_positions(row) for row in durations]
        positions = frames if self.by_frame else [np.arange(len(row)) for row in durations]
        hidden = self.hidden_states(self.path(states, durations), positions)
        residual = Path(self.gate * self.readout(*hidden).to(states.dtype), hidden.lengths)
        return (residual if self.by_frame else residual.at([*map(np.floor, frames)])).values
