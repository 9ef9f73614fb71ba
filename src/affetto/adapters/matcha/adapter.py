"""What an adapter may add at Matcha-TTS's injection points."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.settings import Additions
from affetto.backbones.matcha.model import Encoding, Matcha
from affetto.backbones.matcha.padding import Padding


class Adapter(nn.Module):
    """Each method gives None where the adapter adds nothing."""

    def __init__(self, backbone: Matcha, additions: Additions, emotion_channels: int) -> None:
        super().__init__()

    def log_durations(self, encoding: Encoding, control: Control) -> Tensor | None:
        """The residual for each token's log-duration."""
        return None

    def phone_states(
        self, encoding: Encoding, durations: Sequence[np.ndarray], frames: Control
    ) -> Tensor | None:
        """The residual for each frame's phone state."""
        return None

    def speaker(self, frames: Control) -> Tensor | None:
        """The residual for the speaker's vector, as the decoder is given it."""
        return None

    def decoder_features(
        self, x: Tensor, time: Tensor, padding: Padding, frames: Control
    ) -> list[Tensor] | None:
        """The residuals for the decoder's three injection points, given its inputs."""
        return None
