"""The simple alternative to DTRF: one fitted style for each emotion."""

from torch import Tensor

from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Adapter, Cast
from affetto.adapters.kokoro.track import STYLE_PACE, Track
from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.settings import Shape


class Styles(Adapter):
    def __init__(self, shape: Shape, additions: Additions, cast: Cast) -> None:
        super().__init__()
        self.prosodic, self.acoustic = (Track(cast, shape.style, STYLE_PACE) for _ in range(2))

    def prosodic_style(self, speaker: int, tokens: Control) -> Tensor:
        return self.prosodic(speaker, tokens)

    def acoustic_style(self, speaker: int, frames: Control) -> Tensor:
        return self.acoustic(speaker, frames)
