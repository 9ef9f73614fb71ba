"""A bridge between Kokoro's text encoder and its decoder, scaled by α."""

from torch import Tensor

from affetto.adapters.bridge.choice import chosen_bridge
from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Adapter, Cast
from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.kokoro import Text
from affetto.backbones.styletts2.settings import FRAME, SAMPLE_RATE, Shape


class Bridged(Adapter):
    def __init__(self, shape: Shape, additions: Additions, cast: Cast) -> None:
        super().__init__()
        self.bridge = chosen_bridge(shape.channels, FRAME / SAMPLE_RATE, additions)

    def phone_states(self, text: Text, durations: Tensor, frames: Control) -> Tensor:
        return frames.strength * self.bridge.alone(text.states, durations)
