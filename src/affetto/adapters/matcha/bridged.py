"""A bridge between Matcha's encoder and decoder, scaled by α."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from affetto.adapters.bridge.choice import chosen_bridge
from affetto.adapters.control import Control
from affetto.adapters.matcha.adapter import Adapter
from affetto.adapters.matcha.system import frame_batch
from affetto.adapters.settings import Additions
from affetto.backbones.matcha.model import Encoding, Matcha


class Bridged(Adapter):
    def __init__(self, backbone: Matcha, additions: Additions, emotion_channels: int) -> None:
        super().__init__(backbone, additions, emotion_channels)
        mel = backbone.config.mel
        self.bridge = chosen_bridge(mel.bands, mel.hop / mel.sample_rate, additions)

    def phone_states(
        self, encoding: Encoding, durations: Sequence[np.ndarray], frames: Control
    ) -> Tensor:
        residual = self.bridge(encoding.prior, durations)
        return frames.strength * frame_batch(list(residual), residual.device)
