"""Keeping torch's defaults in a host program apart from a voice's, in both directions.

Function modes and autocast are thread-local, so the host's other threads see no change.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from affetto.threads import release_thread_pool

# By name, because `transformers` replaces those of `torch.nn.init` while it loads a model.
RANDOM_FUNCTIONS = {"kaiming_normal_", "kaiming_uniform_", "normal_", "rand", "randn", "uniform_"}
FLOAT_FACTORIES = {
    torch.empty,
    torch.eye,
    torch.hann_window,
    torch.linspace,
    torch.ones,
    torch.rand,
    torch.randn,
    torch.zeros,
}
EXPLICIT_CASTS = {Tensor.bfloat16, Tensor.double, Tensor.half}

if hasattr(os, "register_at_fork"):  # GNU OpenMP would wait in the child for the parent's workers
    os.register_at_fork(before=release_thread_pool)


@contextmanager
def use_standard_defaults() -> Iterator[None]:
    """Create float32 tensors on the CPU, without autocast, whatever defaults the host has set."""
    with ExitStack() as stack:
        for device_type in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device_type):
                stack.enter_context(torch.autocast(device_type, enabled=False))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        if torch.get_default_dtype() != torch.float32:
            stack.enter_context(_Float32Mode())
        yield


class PrivateGeneratorMode(TorchFunctionMode):
    """Draw random numbers from a private generator, for values that are then discarded.

    Layers draw initial weights before a file replaces them, and wav2vec 2.0 draws for LayerDrop
    even in evaluation. Saving and restoring the global state would rewind other threads' draws.
    """

    def __init__(self) -> None:
        super().__init__()
        self._generator = torch.Generator()

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if (
            getattr(function, "__name__", "") in RANDOM_FUNCTIONS
            and kwargs.get("generator") is None
        ):
            kwargs = kwargs | {"generator": self._generator}
        return function(*args, **kwargs)


class _Float32Mode(TorchFunctionMode):
    """Give float32 wherever torch would use its default dtype."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function in FLOAT_FACTORIES and kwargs.get("dtype") is None:
            kwargs = kwargs | {"dtype": torch.float32}
        result = function(*args, **kwargs)
        if not isinstance(result, Tensor) or result.dtype != torch.get_default_dtype():
            return result
        arguments = tree_leaves([args, kwargs])
        if function in EXPLICIT_CASTS or any(map(_determines_dtype, arguments)):
            return result
        # Integer tensors were promoted. Repeating that in float32 gives the same rounding as usual.
        if any(isinstance(value, Tensor) and value.dtype != torch.bool for value in arguments):
            result = function(*tree_map_only(Tensor, _promote_integers, args), **kwargs)
        return result.float()


def _determines_dtype(argument: Any) -> bool:
    """Return whether `argument` is a dtype, or a tensor or array of floating-point values."""
    if isinstance(argument, Tensor):
        return argument.is_floating_point() or argument.is_complex()
    is_float_array = getattr(getattr(argument, "dtype", None), "kind", "") == "f"
    return isinstance(argument, torch.dtype) or is_float_array


def _promote_integers(tensor: Tensor) -> Tensor:
    return tensor if tensor.dtype == torch.bool else tensor.float()
