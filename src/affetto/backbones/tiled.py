"""Convolutions over long sequences with frozen weights, in as little as a third of the arithmetic.

A sequence is cut into overlapping tiles. In a tile's own basis a convolution mixes channels and not
instants, so its cost no longer grows with the kernel. The result is the same, up to rounding.
"""

import math
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor

from affetto.backbones.activations import Activation, Leaky
from affetto.backbones.bases import best_basis
from affetto.backbones.layers import Conv
from affetto.backbones.simd import HAS_BFLOAT16, LANES, ROWS
from affetto.backbones.tiles import RUN, Factored, Scratch, Streams, convolve
from affetto.frozen import derived
from affetto.onednn import linear
from affetto.threads import in_parallel, lends_threads

UNCHANGED = Leaky(1)


class LongConv(Conv):
    """An activation, then a convolution that keeps the length and the channels, then a residual."""

    def __init__(self, channels: int, kernel: int, dilation: int = 1) -> None:
        super().__init__(channels, channels, kernel, dilation=dilation)

    def forward(
        self, x: Tensor, activation: Activation = UNCHANGED, residual: Tensor | None = None
    ) -> Tensor:
        return tiled(self, x, activation, residual)


def tiled(
    conv: Conv, x: Tensor, activation: Activation = UNCHANGED, residual: Tensor | None = None
) -> Tensor:
    """For a stride of 1. Where tiles cannot serve, it is direct; with no gradient, it takes one pass."""
    fits = _fits(conv, x)
    learning = torch.is_grad_enabled() and any(
        isinstance(own, Tensor) and own.requires_grad for own in (x, residual, *activation)
    )
    if fits and activation.is_steady and not learning:
        return _convolved(_factored(conv, _is_mixed(), backward=False), x, activation, residual)
    x = x if activation is UNCHANGED else activation(x)
    y = _Convolve.apply(x, conv) if fits else Conv.forward(conv, x)
    return y if residual is None else y + residual


def _fits(conv: Conv, x: Tensor) -> bool:
    if torch.jit.is_tracing() or conv.weight.requires_grad or not lends_threads():
        return False
    whole = conv.in_channels % LANES == conv.out_channels % LANES == 0
    plain = x.is_cpu and conv.weight.dtype == torch.float32
    return whole and plain and x.shape[2:] == (conv.in_channels,)


def _is_mixed() -> bool:
    return HAS_BFLOAT16 and torch.is_autocast_enabled("cpu")


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, conv: Conv) -> Tensor:
        ctx.conv, ctx.mixed = conv, _is_mixed()
        return _convolved(_factored(conv, ctx.mixed, backward=False), x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _convolved(_factored(ctx.conv, ctx.mixed, backward=True), gradient), None


def _factored(conv: Conv, mixed: bool, backward: bool) -> Factored:
    def make() -> Factored:
        weight, bias = conv.weight, cast(Tensor, conv.bias).detach()
        if backward:
            weight, bias = weight.transpose(0, 1).flip(2), bias.new_zeros(conv.in_channels)
        return _in_basis(weight, bias, conv.dilation[0], mixed)

    return derived(conv.weight, (mixed, backward), make)


@torch.autocast("cpu", enabled=False)
def _in_basis(weight: Tensor, bias: Tensor, dilation: int, mixed: bool) -> Factored:
    """With `mixed`, channels are mixed in bfloat16, two at a time. All else stays in float32."""
    (_, inputs, kernel), together = weight.shape, 1 + mixed
    into, taps, back = (torch.from_numpy(own).float() for own in best_basis(kernel, mixed))
    into, back = F.pad(into, (0, 0, 0, -len(into) % ROWS)).contiguous(), back.T.contiguous()
    panels = weight.unflatten(1, (-1, together)).unflatten(0, (-1, LANES)).transpose(1, 2)
    weights = linear(taps, panels.flatten(0, 3), None)
    weights = weights.bfloat16().view(torch.int32) if mixed else weights
    weights = weights.view(len(taps), -1, inputs // together, LANES)
    return Factored(into.numpy(), weights.numpy(), back.numpy(), bias.numpy(), dilation)


def _scratch(conv: Factored, channels: int) -> Scratch:
    # Odd sizes, or all of a tile's factors would compete for one set of the cache.
    width, (factors, inputs) = max(channels, len(conv.bias)) + 16, conv.into.shape
    slots = torch.empty(factors + 1, RUN + 1, width, dtype=torch.float32, device="cpu").numpy()
    # Each factor's product takes the place of the factor before it.
    given = slots[1:].view("int16") if conv.weights.dtype == "int32" else slots[1:]
    tile = torch.empty(inputs, width, dtype=torch.float32, device="cpu").numpy()
    return Scratch(tile, given, slots[: len(conv.weights)])


def _convolved(
    conv: Factored, x: Tensor, activation: Activation = UNCHANGED, residual: Tensor | None = None
) -> Tensor:
    x, (batch, length, channels) = x.detach().float().contiguous(), x.shape
    out, (snake, slope) = x.new_empty(batch, length, len(conv.bias)), activation.folded(x)
    added = out[:0] if residual is None else residual.detach().float().expand_as(out).contiguous()
    each = math.ceil(length / (len(conv.back) * conv.dilation)) * conv.dilation
    data, tiles = Streams(x.numpy(), added.numpy(), out.numpy(), each), batch * each
    threads = torch.get_num_threads()
    turns = min(math.ceil(tiles / threads / (4 * RUN)), 4)  # so that a slow core may take fewer
    share = ROWS * math.ceil(tiles / (ROWS * threads * turns))

    def work(part: int) -> None:
        first, scratch = part * share, _scratch(conv, channels)
        convolve(first, min(first + share, tiles), conv, snake, slope, data, scratch)

    in_parallel(work, math.ceil(tiles / share))
    return out
