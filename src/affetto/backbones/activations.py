"""Activations in few passes over the sequence. Each keeps one tensor for the backward pass."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from affetto.backbones.layers import EPSILON, instance_norm


def snake(x: Tensor, alpha: Tensor, gain: Tensor | None = None) -> Tensor:
    """x + gain × sin²(αx), where the gain is 1 / α unless given."""
    gain = 1 / alpha if gain is None else gain
    if torch.jit.is_tracing():
        return x + (x * alpha).sin().square() * gain
    return _Snake.apply(x, alpha.to(x.dtype), gain.to(x.dtype))


def mish(x: Tensor) -> Tensor:
    return _Mish.apply(x) if x.is_cpu and not torch.jit.is_tracing() else F.mish(x)


class Leaky(NamedTuple):
    slope: float

    @property
    def is_steady(self) -> bool:
        return True

    def __call__(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.slope)

    def folded(self, x: Tensor) -> tuple[np.ndarray, float]:
        return np.empty((0, 0), "float32"), float(self.slope)


class NormedSnake(NamedTuple):
    """An instance norm, then a snake."""

    scale: Tensor  # (batch, 1 or time, channels)
    shift: Tensor
    alpha: Tensor

    @property
    def is_steady(self) -> bool:
        return self.scale.shape[:2] == (1, 1)

    def __call__(self, x: Tensor) -> Tensor:
        return snake(instance_norm(x, self.scale, self.shift), self.alpha)

    def folded(self, x: Tensor) -> tuple[np.ndarray, float]:
        """For a tile: each channel's scale, shift, frequency and gain."""
        mean, variance = torch.batch_norm_update_stats(x[0], None, None, 0)
        scale = self.scale.flatten() * (variance + EPSILON).rsqrt()
        rows = scale, self.shift.flatten() - mean * scale, self.alpha / math.pi, 1 / self.alpha
        return torch.stack(rows).numpy(), 1.0


type Activation = Leaky | NormedSnake


class _Snake(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, alpha: Tensor, gain: Tensor) -> Tensor:
        ctx.save_for_backward(x, alpha, gain)
        wave = x * alpha
        return torch.addcmul(x, wave.sin_().mul_(wave), gain, out=wave)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        (x, alpha, gain), of_alpha, of_gain = ctx.saved_tensors, None, None
        slope = (x * (2 * alpha)).sin_().mul_(gradient)
        if any(ctx.needs_input_grad[1:]):
            of_alpha = (slope * x).sum((0, 1)) * gain
            of_gain = (x * alpha).sin_().square_().mul_(gradient).sum((0, 1))
        return torch.addcmul(gradient, slope, alpha * gain, out=slope), of_alpha, of_gain


class _Mish(torch.autograd.Function):
    """From one sigmoid, where torch's CPU kernels take three times as long."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        sigmoid = x.sigmoid()
        gain = sigmoid.addcmul(sigmoid, sigmoid, value=-0.5)
        gain /= 1 - gain  # tanh(softplus(x))
        y = x * gain
        if ctx.needs_input_grad[0]:
            ctx.save_for_backward(gain.addcmul_(x.addcmul(y, gain, value=-1), sigmoid))
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient * ctx.saved_tensors[0]
