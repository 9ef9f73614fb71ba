"""Convolutions over (batch, time, channels), the layout that attention needs too."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.frozen import as_multiplied
from affetto.onednn import as_image, as_sequence, has_onednn, linear

EPSILON = 1e-5  # torch's, for a norm


class Conv(nn.Conv1d):
    """Padded to keep the length, or to divide it by the stride."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        stride: int = 1,
        dilation: int = 1,
        bias: bool = True,
    ) -> None:
        padding = (dilation * (kernel - 1) + 2 - stride) // 2
        super().__init__(inputs, outputs, kernel, stride, padding, dilation, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        weight, (kernel,), edge = as_multiplied(self.weight), self.kernel_size, int(self.padding[0])
        if kernel == 1:
            return linear(x, weight.squeeze(2), self.bias)
        if self._is_short(x):  # unfolding the sequence costs less than laying out the weights
            windows = F.pad(x, (0, 0, edge, edge)).unfold(1, kernel, 1)
            return linear(windows.flatten(2), weight.flatten(1), self.bias)
        shape = (1, *self.stride), (0, edge), (1, *self.dilation)
        return as_sequence(F.conv2d(as_image(x), weight.unsqueeze(2), self.bias, *shape))

    def _is_short(self, x: Tensor) -> bool:
        plain = self.stride == self.dilation == (1,) and not torch.is_grad_enabled()
        return plain and has_onednn(x) and 2 * x.shape[:2].numel() < self.out_channels


class Upsample(nn.ConvTranspose1d):
    """Multiplies the length by `rate`."""

    def __init__(self, inputs: int, outputs: int, kernel: int, rate: int, groups: int = 1) -> None:
        padding, odd = divmod(kernel - rate, 2)
        super().__init__(inputs, outputs, kernel, rate, padding + odd, odd, groups)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        shape = (1, *self.stride), (0, int(self.padding[0])), (0, *self.output_padding)
        weight = as_multiplied(self.weight).unsqueeze(2)
        return as_sequence(F.conv_transpose2d(as_image(x), weight, self.bias, *shape, self.groups))


def zero_conv(inputs: int, outputs: int) -> Conv:
    conv = Conv(inputs, outputs, 1)
    for parameter in conv.parameters():
        nn.init.zeros_(parameter)
    return conv


def group_norm(x: Tensor, norm: nn.GroupNorm, counted: Tensor | None) -> Tensor:
    """Normalise with statistics over the frames that `counted` (batch, time, 1) marks."""
    if counted is None:
        return as_sequence(norm(as_image(x)))
    # Whole sequences stay in their own precision; only the statistics are float32.
    own, groups = x * counted.to(x.dtype), (norm.num_groups, -1)
    mean, square = (
        (values.sum(1).float() / counted.sum(1)).unflatten(1, groups).mean(2, keepdim=True)
        for values in (own, own * x)
    )
    scale = norm.weight.view(groups) * ((square - mean * mean).clamp_min(0) + norm.eps).rsqrt()
    shift = norm.bias.view(groups) - mean * scale
    shift, scale = (t.view(len(x), 1, -1).to(x.dtype) for t in (shift, scale))
    return shift.addcmul(x, scale)


def instance_norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """Each channel over time. Of torch's kernels, only the batch norm is quick in this layout."""
    if scale.shape[:2] == (1, 1):  # one pass over the sequence, in place of two
        return _by_row(x, scale.flatten(), shift.flatten())
    return shift.to(x.dtype).addcmul(_by_row(x), scale.to(x.dtype))


def _by_row(x: Tensor, scale: Tensor | None = None, shift: Tensor | None = None) -> Tensor:
    rows = [F.batch_norm(row, None, None, scale, shift, training=True) for row in x]
    return torch.stack(rows) if len(rows) > 1 else rows[0][None]


def mean_of(branches: Iterator[Tensor]) -> Tensor:
    """Summed into the first, since a new tensor of a waveform's length is slow to come by."""
    total, count = next(branches), 1
    for branch in branches:
        total, count = total.add_(branch), count + 1
    return total.div_(count)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(batch, heads, time, channels)"""
    return x.unflatten(2, (heads, -1)).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)
