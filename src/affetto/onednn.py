"""Matrix products through oneDNN, which on AMD's processors is up to three times as quick as MKL."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.frozen import as_multiplied

FEWEST_ROWS = 100  # that repay oneDNN for laying out a convolution's weights


def has_onednn(x: Tensor) -> bool:
    """Whether oneDNN can work on this: on a CPU, not in float64, and outside an export."""
    fits = x.is_cpu and x.dtype != torch.float64
    return fits and torch.backends.mkldnn.is_available() and not torch.jit.is_tracing()


def plain_cpu(x: Tensor) -> bool:
    """The same, and in float32."""
    return has_onednn(x) and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def as_image(sequence: Tensor) -> Tensor:
    """A channels-last view, which convolution kernels take with no copy or reordering."""
    return sequence.unsqueeze(1).permute(0, 3, 1, 2)


def as_sequence(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(1)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if plain_cpu(x) and not torch.is_grad_enabled():
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    if not plain_cpu(x) or x.shape[:-1].numel() < FEWEST_ROWS:
        return F.linear(x, weight, bias)
    # Only its convolutions have gradients.
    image, kernel = as_image(x.reshape(1, -1, x.shape[-1])), weight[:, :, None, None]
    mixed = torch.mkldnn_convolution(image, kernel, bias, (0, 0), (1, 1), (1, 1), 1)
    return as_sequence(mixed).reshape(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, as_multiplied(self.weight), self.bias)


def use_onednn(model: nn.Module) -> None:
    """For the linear layers of another library's model."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear
