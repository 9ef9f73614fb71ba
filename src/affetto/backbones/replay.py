"""Solving and training call one function many times. On a GPU, most of that time goes in launching
kernels, which a CUDA graph does once.

Such a function must give one tensor, read no value back to the CPU, and take as an argument whatever
does not stay where it is in the card's memory.
"""

import gc
import os
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only

Function = Callable[..., Tensor]
SWITCH, DEVICES = "AFFETTO_CUDA_GRAPHS", ["cuda"]
# All graphs on a card share one pool of scratch memory, which lasts as long as the first of them.
_first: dict[int, tuple[torch.cuda.Stream, torch.cuda.CUDAGraph]] = {}
_pool_in_use = Lock()


def replays(device: torch.device) -> bool:
    return device.type in DEVICES and os.environ.get(SWITCH) != "0"


def record(work: Callable[[], Tensor]) -> tuple[Callable[[], None], Tensor]:
    """What does the work again on the same memory, and where its result then lies.

    `torch.cuda.graph` would first empty the allocator's cache, at a cost to all that follows.
    """
    graph = torch.cuda.CUDAGraph()
    stream, first = _first.setdefault(torch.cuda.current_device(), (torch.cuda.Stream(), graph))
    collecting = gc.isenabled()
    gc.disable()  # freeing another graph now would spoil this one
    with torch.cuda.stream(stream):
        graph.capture_begin(None if first is graph else first.pool(), "thread_local")
        try:
            result = work()
        finally:
            graph.capture_end()
            if collecting:
                gc.enable()
    return graph.replay, result


class Replayed:
    """A function without gradients. Its arguments may be tensors, None, or tuples of those."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._graphs: dict[Hashable, tuple[list[Tensor], Callable[[], None], Tensor] | None] = {}

    def __call__(self, *arguments: Any) -> Tensor:
        leaves, nesting = tree_flatten(arguments)
        given = tensors_in(leaves)
        key = nesting, *(t if t is None else (t.shape, t.dtype, t.requires_grad) for t in leaves)
        if key not in self._graphs:  # libraries choose their kernels now, which cannot be recorded
            self._graphs[key] = None
            return self._function(*arguments)
        with _pool_in_use, torch.accelerator.device_index(given[0].device.index):
            kept, replay, result = self._graphs[key] = self._graphs[key] or self._recorded(
                arguments
            )
            for own, new in zip(kept, given, strict=True):
                own.detach().copy_(new.detach())
            replay()
            return result.clone()

    def _recorded(self, arguments: Any) -> tuple[list[Tensor], Callable[[], None], Tensor]:
        kept = tree_map_only(
            Tensor, lambda own: own.detach().clone().requires_grad_(own.requires_grad), arguments
        )
        return tensors_in(kept), *record(lambda: self._function(*kept))


def tensors_in(arguments: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(arguments) if leaf is not None]
