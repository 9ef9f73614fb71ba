"""Layers over (length, batch, channels), which a solve calls thousands of times on small inputs."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

GROUPS, EPSILON = 8, 1e-5


def _drawn(fan_in: int, *shape: int) -> nn.Parameter:
    """As torch draws a convolution's weights."""
    return nn.Parameter(torch.empty(shape).uniform_(-(fan_in**-0.5), fan_in**-0.5))


def _convolved(x: Tensor, weight: Tensor, bias: Tensor, stride: int = 1) -> Tensor:
    if not weight.is_contiguous():  # as one channels-last image, with a column for each row
        image, kernel = x[None].permute(0, 3, 1, 2), weight[:, None].permute(3, 2, 0, 1)
        return F.conv2d(image, kernel, bias, (stride, 1), (1, 0)).permute(0, 2, 3, 1).squeeze(0)
    if stride > 1:
        windows = F.pad(x, (0, 0, 0, 0, 1, 1)).unfold(0, len(weight), stride).mT.flatten(2)
        return F.linear(windows, weight.flatten(0, 1).T, bias)
    # The kernel takes only contiguous tensors. Going through a flat view makes its gradient one.
    y = F.conv_tbc(x.contiguous(), weight, bias, 1)
    return y.view(-1).view(y.shape)


class Conv(nn.Module):
    """Three taps. The length is divided by the stride."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.stride = stride
        self.weight, self.bias = _drawn(3 * inputs, 3, inputs, outputs), _drawn(3 * inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return _convolved(x, self.weight, self.bias, self.stride)


class Up(nn.Module):
    """A transposed convolution of kernel 4 and stride 2, as one that gives two positions at once."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = _drawn(4 * channels, 2, channels, 2 * channels)
        self.bias = _drawn(4 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        _, batch, channels = x.shape
        pairs = _convolved(x, self.weight, self.bias.repeat(2))
        return pairs.reshape(-1, batch, 2, channels).transpose(1, 2).flatten(0, 1)[1:]


def for_inference[Model: nn.Module](model: Model) -> Model:
    """A copy whose weights lie as image convolutions read them: quicker forward, slower backward."""
    model = deepcopy(model)
    for layer in model.modules():
        if isinstance(layer, Conv | Up):
            layer.weight = nn.Parameter(layer.weight.permute(2, 0, 1).contiguous().permute(1, 2, 0))
    return model


class GroupNorm(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(torch.ones(channels)),
            nn.Parameter(torch.zeros(channels)),
        )

    def forward(self, x: Tensor, counted: Tensor | None) -> Tensor:
        """Statistics are over the positions that `counted` (length, batch, 1) marks."""
        length, batch, _ = x.shape
        if counted is None:  # one channels-last image, with every row's groups side by side
            image = x.reshape(1, length, 1, -1).permute(0, 3, 1, 2)
            normal = F.group_norm(image, GROUPS * batch, eps=EPSILON).permute(0, 2, 3, 1)
        else:
            groups = x.to(self.weight.dtype).unflatten(2, (GROUPS, -1))
            shares = (counted.to(groups.dtype) / counted.sum(0)).unsqueeze(3)
            centred = groups - (shares * groups).sum(0).mean(2, keepdim=True)
            variance = (shares * centred.square()).sum(0).mean(2, keepdim=True)
            normal = centred * (variance + EPSILON).rsqrt()
        return self.bias.addcmul(normal.reshape(x.shape), self.weight)
