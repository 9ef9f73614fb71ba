"""Operations that ONNX lacks, in terms of those that it has, so that the models need no second copy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from affetto.backbones.layers import EPSILON


class Pooled(TorchFunctionMode):
    """Takes every random draw from one stretch of normal noise, repeated as need be."""

    def __init__(self, noise: Tensor) -> None:
        super().__init__()
        self.noise = noise

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function not in (torch.randn, torch.rand):
            return function(*args, **kwargs or {})
        shape = args[0] if isinstance(args[0], Sequence) else args
        drawn = self.noise[torch.arange(math.prod(shape)) % self.noise.shape[0]].reshape(*shape)
        return drawn if function is torch.randn else (1 + (drawn / math.sqrt(2)).erf()) / 2


class Lowered(TorchFunctionMode):
    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if any(isinstance(argument, Complex) for argument in args) and function.__name__ == "mul":
            return args[1] * args[0]
        return LOWERINGS.get(function, function)(*args, **kwargs or {})


@dataclass
class Complex:
    real: Tensor
    imag: Tensor

    @classmethod
    def __torch_function__(cls, *_: Any) -> Any:  # which lets it pass for a tensor
        return NotImplemented

    @property
    def mT(self) -> Complex:  # noqa: N802
        return Complex(self.real.transpose(-1, -2), self.imag.transpose(-1, -2))

    def __mul__(self, factor: Tensor | float) -> Complex:
        return Complex(self.real * factor, self.imag * factor)

    __rmul__ = __mul__

    def __sub__(self, other: Complex) -> Complex:
        return Complex(self.real - other.real, self.imag - other.imag)

    def abs(self) -> Tensor:
        return (self.real * self.real + self.imag * self.imag).sqrt()

    def sgn(self) -> Complex:
        return self * (1 / self.abs().clamp_min(1e-18))

    def angle(self) -> Tensor:
        turned = (self.real < 0).float() * math.pi * (1 - 2 * (self.imag < 0).float())
        return (self.imag / self.real.where(self.real != 0, 1e-30)).atan() + turned


@cache
def _fourier(size: int, inverse: bool) -> Tensor:
    """(size, real then imaginary bins). Rounded, so that what should be 0 is, and has no sign."""
    bins = size // 2 + 1
    if inverse:
        basis = np.fft.irfft(np.concatenate([np.eye(bins), 1j * np.eye(bins)])).T
    else:
        basis = np.concatenate([(own := np.fft.rfft(np.eye(size))).real, own.imag], axis=1)
    return torch.from_numpy(basis.round(12).astype("float32"))


def _rfft(frames: Tensor) -> Complex:
    return Complex(*(frames @ _fourier(int(frames.shape[-1]), False)).chunk(2, dim=-1))


def _irfft(spectrum: Complex) -> Tensor:
    size = 2 * int(spectrum.real.shape[-1]) - 2
    return torch.cat([spectrum.real, spectrum.imag], dim=-1) @ _fourier(size, True).T


def _stft(audio: Tensor, size: int, *, hop_length: int, window: Tensor, **_: Any) -> Complex:
    padded = F.pad(audio.reshape(1, 1, -1), (size // 2, size // 2), "reflect")
    parts = F.conv1d(
        padded, (_fourier(size, False).T * window).reshape(size + 2, 1, size), stride=hop_length
    )
    return Complex(*(parts if audio.dim() > 1 else parts[0]).chunk(2, dim=-2))


def _istft(spectrum: Complex, size: int, hop: int, *, window: Tensor) -> Tensor:
    parts = torch.cat([spectrum.real, spectrum.imag], dim=-2).reshape(1, size + 2, -1)
    audio = F.conv_transpose1d(
        parts, (_fourier(size, True).T * window).reshape(size + 2, 1, size), stride=hop
    )
    overlap = F.conv_transpose1d(
        torch.ones_like(parts[:, :1]), (window * window).reshape(1, 1, size), stride=hop
    )
    audio = (audio / overlap.clamp_min(1e-11))[0, :, size // 2 : -size // 2]
    return audio if spectrum.real.dim() > 2 else audio[0]


def _batch_norm(
    x: Tensor, *_: None, weight: Tensor | None, bias: Tensor | None, **__: Any
) -> Tensor:
    centred = x - x.mean(0)
    normal = centred / ((centred * centred).mean(0) + EPSILON).sqrt()
    return normal if weight is None or bias is None else normal * weight + bias


def _nanmedian(x: Tensor) -> Tensor:
    count = (~x.isnan()).sum()
    ordered = x.where(~x.isnan(), torch.inf).flatten().sort().values
    return ordered[(count - 1).clamp_min(0) // 2].where(count > 0, torch.nan)


def _unfold(x: Tensor, _: int, size: int, step: int) -> Tensor:
    return x[torch.arange(0, x.shape[0] - size + 1, step)[:, None] + torch.arange(size)]


def _zeros_like(x: Tensor | Complex) -> Tensor | Complex:
    return x * 0 if isinstance(x, Complex) else torch.zeros_like(x)


LOWERINGS: dict[Callable, Callable] = {
    torch.stft: _stft,
    torch.istft: _istft,
    torch.fft.rfft: _rfft,
    torch.fft.irfft: _irfft,
    torch.polar: lambda size, angle: Complex(size * angle.cos(), size * angle.sin()),
    torch.sgn: Complex.sgn,
    torch.zeros_like: _zeros_like,
    F.batch_norm: _batch_norm,
    F.group_norm: lambda x, groups, **others: F.group_norm(
        x.type(torch.float32), int(groups), **others
    ),
    F.layer_norm: lambda x, shape, **others: F.layer_norm(x, [*map(int, shape)], **others),
    torch.Tensor.nanmedian: _nanmedian,
    torch.Tensor.unfold: _unfold,
    # The exporter's own takes the traced length for a constant.
    torch.Tensor.unflatten: lambda x, n, sizes: x.reshape(*x.shape[:n], *sizes, *x.shape[n + 1 :]),
    torch.Tensor.mT.__get__: lambda x: x.transpose(-1, -2),  # type: ignore[attr-defined]
    torch.Tensor.diff: lambda x, prepend: x - torch.cat([prepend, x[:-1]]),
    torch.isin: lambda x, kinds: (x.unsqueeze(-1) == kinds).sum(-1) > 0,
    torch.repeat_interleave: lambda n: (torch.arange(n.sum())[:, None] >= n.cumsum(0)).sum(1),
    torch._C._nn.pad_sequence: lambda rows, *_: rows[0].unsqueeze(0),
}
