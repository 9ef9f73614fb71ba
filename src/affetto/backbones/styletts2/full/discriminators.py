"""Each gives the output of every layer; the last is its verdict, which is 1 for real speech."""

from collections.abc import Iterable
from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from affetto.backbones.layers import Conv
from affetto.backbones.styletts2.full.features import magnitudes
from affetto.backbones.styletts2.full.settings import RESOLUTIONS, FullShape

PERIODS = 2, 3, 5, 7, 11


class Discriminator(nn.Module):
    def __init__(self, convs: Iterable[nn.Module], head: nn.Module) -> None:
        super().__init__()
        self.convs, self.head = nn.ModuleList(map(weight_norm, convs)), weight_norm(head)

    def forward(self, x: Tensor) -> list[Tensor]:
        layers = [x := F.leaky_relu(conv(x), 0.1) for conv in self.convs]
        return [*layers, self.head(x).float()]


class ByPeriod(Discriminator):
    """Sees the waveform folded, with a column for each phase of a period."""

    def __init__(self, period: int, width: int) -> None:
        sizes = [1, *(n * width for n in (1, 4, 16, 32, 32))]
        shapes = zip(pairwise(sizes), (3, 3, 3, 3, 1), strict=True)
        convs = (nn.Conv2d(*size, (5, 1), (stride, 1), (2, 0)) for size, stride in shapes)
        super().__init__(convs, nn.Conv2d(sizes[-1], 1, (3, 1), padding=(1, 0)))
        self.period = period

    def forward(self, x: Tensor) -> list[Tensor]:
        padded = F.pad(x.unsqueeze(1), (0, -x.shape[1] % self.period), "reflect")
        return super().forward(padded.unflatten(2, (-1, self.period)))


class BySpectrum(Discriminator):
    def __init__(self, resolution: tuple[int, int, int], width: int) -> None:
        first = nn.Conv2d(1, width, (3, 9), padding=(1, 4))
        halving = (nn.Conv2d(width, width, (3, 9), (1, 2), (1, 4)) for _ in range(3))
        last, head = (nn.Conv2d(width, outputs, 3, padding=1) for outputs in (width, 1))
        super().__init__([first, *halving, last], head)
        self.resolution = resolution

    def forward(self, x: Tensor) -> list[Tensor]:
        return super().forward(magnitudes(x, *self.resolution).unsqueeze(1))


class WaveformDiscriminators(nn.Module):
    def __init__(self, shape: FullShape) -> None:
        super().__init__()
        width = shape.discriminator_width
        self.periods = nn.ModuleList(ByPeriod(period, width) for period in PERIODS)
        self.spectra = nn.ModuleList(BySpectrum(each, width) for each in RESOLUTIONS)

    def forward(self, audio: Tensor) -> list[list[Tensor]]:
        return [discriminator(audio) for discriminator in (*self.periods, *self.spectra)]


class SlmDiscriminator(Discriminator):
    """Sees a speech model's hidden states, side by side."""

    def __init__(self, shape: FullShape) -> None:
        sizes = [n * shape.discriminator_width for n in (2, 4, 8, 8)]
        super().__init__((Conv(*size, 5) for size in pairwise(sizes)), Conv(sizes[-1], 1, 3))
        self.first = weight_norm(Conv(shape.slm_channels, sizes[0], 1))

    def forward(self, x: Tensor) -> list[Tensor]:
        return super().forward(self.first(x))
