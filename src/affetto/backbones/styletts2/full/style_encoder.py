"""Half of a style, from a mel spectrogram."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from affetto.backbones.styletts2.full.settings import FullShape

HALVINGS, LAST_KERNEL = 4, 5
FEWEST_INSTANTS = (LAST_KERNEL - 1) * 2**HALVINGS + 1


class Halving(nn.Module):
    """A residual block that halves both axes."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1, self.conv2 = (nn.Conv2d(inputs, n, 3, padding=1) for n in (inputs, outputs))
        self.down = nn.Conv2d(inputs, inputs, 3, 2, 1, groups=inputs)
        widens = inputs != outputs
        self.shortcut = nn.Conv2d(inputs, outputs, 1, bias=False) if widens else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.conv2(F.leaky_relu(self.down(self.conv1(F.leaky_relu(x, 0.2))), 0.2))
        # Pooling first spares the shortcut three quarters of its work, and changes nothing.
        return (hidden + self.shortcut(F.avg_pool2d(x, 2, ceil_mode=True))) * 0.5**0.5


class StyleEncoder(nn.Module):
    def __init__(self, shape: FullShape) -> None:
        super().__init__()
        sizes = [min(shape.style_width << n, shape.channels) for n in range(HALVINGS + 1)]
        self.layers = nn.Sequential(
            nn.Conv2d(1, sizes[0], 3, padding=1),
            *(Halving(inputs, outputs) for inputs, outputs in pairwise(sizes)),
            nn.LeakyReLU(0.2),
            nn.Conv2d(sizes[-1], sizes[-1], LAST_KERNEL),
        )
        self.head = nn.Linear(sizes[-1], shape.style)
        for conv in [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]:
            spectral_norm(conv)

    def forward(self, mel: Tensor) -> Tensor:
        """From (batch, instants, bands) to (batch, 1, channels)."""
        image = mel.mT.unsqueeze(1).contiguous(memory_format=torch.channels_last)
        return self.head(F.leaky_relu(self.layers(image).mean((2, 3)), 0.2)).unsqueeze(1).float()
