"""Other forms of a frozen weight, made once in place of at every call."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

_kept: Any = WeakTensorKeyDictionary()


def derived[Form](weight: Tensor, key: Hashable, make: Callable[[], Form]) -> Form:
    """Kept until the weight changes or goes."""
    state = weight.data_ptr(), 0 if weight.is_inference() else weight._version
    if (kept := _kept.get(weight)) is None or kept[0] != state:
        kept = _kept[weight] = state, {}
    if key not in kept[1]:
        with torch.inference_mode(False), torch.no_grad():  # so that training may use it too
            kept[1][key] = make()
    return kept[1][key]


def as_multiplied(weight: Tensor) -> Tensor:
    """In the type that autocast would give it, which keeps only the casts of weights in training."""
    if weight.requires_grad or not torch.is_autocast_enabled(weight.device.type):
        return weight
    return derived(weight, "bfloat16", weight.bfloat16)
