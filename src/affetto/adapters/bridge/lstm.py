"""The paper's recurrent baseline."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from affetto.adapters.bridge.bridge import Bridge
from affetto.adapters.bridge.path import Path
from affetto.adapters.bridge.settings import BridgeSettings


class Lstm(Bridge):
    def __init__(self, channels: int, frame_seconds: float, settings: BridgeSettings) -> None:
        super().__init__(channels, 2 * settings.hidden, frame_seconds, settings, by_frame=False)
        self.lstm = nn.LSTM(
            channels + 1, settings.hidden, 2, dropout=settings.dropout, bidirectional=True
        )

    def hidden_states(self, path: Path, positions: Sequence[np.ndarray]) -> Path:
        packed = pack_padded_sequence(path.values, torch.from_numpy(path.lengths), True, False)
        with torch.autocast(path.values.device.type, enabled=False):  # as for the CDE's state
            states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return Path(states, path.lengths).at(positions)
