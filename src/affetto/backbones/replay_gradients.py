"""Replayed functions that training can pass gradients through."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from affetto.backbones.replay import Function, Replayed, tensors_in


class Differentiable(nn.Module):
    """`function` uses the parameters of `module`. Those in training must change only in place."""

    def __init__(self, function: Function, module: nn.Module) -> None:
        super().__init__()
        self.forward, self.module = function, module
        self.weights = {name: p for name, p in self.named_parameters() if p.requires_grad}
        self.both = Replayed(self._both)

    def _both(self, slope: Tensor | None, *arguments: Any) -> Tensor:
        """End to end: the result, then its gradient for each argument and weight that takes one."""
        # Fresh leaves on the same memory, since the real ones belong to another stream's graph.
        arguments, weights = tree_map_only(
            Tensor, lambda t: t.detach().requires_grad_(t.requires_grad), (arguments, self.weights)
        )
        with torch.enable_grad():
            result = torch.func.functional_call(self, weights, arguments)
        with torch.autocast(result.device.type, enabled=False):
            wanted = _in_training((arguments, weights))
            gradients = torch.autograd.grad(result, wanted, slope, materialize_grads=True)
            return _joined([result.detach(), *gradients])


class ReplayedLoss(Differentiable):
    """Its gradients are found along with it, so it may draw random numbers."""

    def of(self, *arguments: Any) -> Tensor:
        found = self.both(None, *arguments)
        return _Known.apply(found, *_in_training((arguments, self.weights)))


class ReplayedStep(Differentiable):
    """One of many in a row. Each keeps only its arguments, and is computed again on the way back."""

    def __init__(self, function: Function, module: nn.Module) -> None:
        super().__init__(function, module)
        self.alone = Replayed(function)
        # Gradients gather in this one vector, and are dealt to the weights once.
        self.gatherer = _joined(self.weights.values()) if self.weights else None

    def of(self, *arguments: Tensor) -> Tensor:
        return _Recomputed.apply(self, *arguments, self.gatherer)


class _Known(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, found: Tensor, *wanted: Tensor) -> Tensor:
        ctx.save_for_backward(found, *wanted)
        return found[0].clone()

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        found, *wanted = ctx.saved_tensors
        return None, *_dealt(found[1:] * slope, wanted)


class _Recomputed(torch.autograd.Function):
    """In float32: on tensors this small, a cast costs more than it saves."""

    @staticmethod
    def forward(ctx: Any, step: ReplayedStep, *inputs: Tensor) -> Tensor:
        ctx.step = step
        ctx.save_for_backward(*inputs)
        with torch.autocast(inputs[0].device.type, enabled=False):
            return step.alone(*(own.detach() for own in inputs[:-1]))

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensors
        with torch.autocast(slope.device.type, enabled=False):
            found = ctx.step.both(slope, *inputs[:-1])
        gradients = iter(_dealt(found[slope.numel() :], _in_training(inputs)))
        return None, *(next(gradients) if needed else None for needed in ctx.needs_input_grad[1:])


def _in_training(arguments: Any) -> list[Tensor]:
    return [own for own in tensors_in(arguments) if own.requires_grad]


def _joined(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([own.flatten() for own in tensors])


def _dealt(vector: Tensor, like: list[Tensor]) -> list[Tensor]:
    parts = vector.split([own.numel() for own in like])
    return [part.view_as(own) for part, own in zip(parts, like, strict=True)]
