"""Where, and how precisely, models compute."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from affetto.errors import AffettoError

_CUDNN_FLAGS_LOCK = threading.RLock()  # or two threads would restore each other's values


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def resolve_device(name: str | torch.device | None) -> torch.device:
    """Return the named device, or the best one for None. Raise `AffettoError` if it is unusable."""
    if name is None or name == "":
        return best_device()
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        choices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
        raise AffettoError(
            f"device={name!r} is not available on this machine. Choose from: {', '.join(choices)}."
        ) from error
    return device


def has_bfloat16() -> bool:
    """In the CPU's hardware: emulated, it is 50 times slower."""
    return torch.cpu._is_avx512_bf16_supported()


def resolve_precision(precision: str, device: torch.device) -> str:
    """`auto` is bfloat16 where the hardware has it."""
    if precision != "auto":
        return precision
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = has_bfloat16()
    return "bfloat16" if native else "float32"


@contextmanager
def repeatably(device: torch.device, tf32: bool) -> Iterator[None]:
    """Left alone, cuDNN picks kernels whose sums vary from run to run, and rounds float32 to TF32."""
    if device.type != "cuda":
        yield
        return
    with (
        _CUDNN_FLAGS_LOCK,
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=tf32),
    ):
        yield


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU, {(threads := torch.get_num_threads())} thread{'s' * (threads > 1)}"


def to_keep(vector: torch.Tensor) -> np.ndarray:
    """In numpy's own memory. Thousands kept in torch's would fragment the heap by gigabytes."""
    return vector.cpu().numpy().copy()
