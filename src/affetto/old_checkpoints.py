"""Checkpoints from before PyTorch 1.6, which torch opens only by running them.

Resemblyzer's and HiFi-GAN's are such: three pickles of header, the object, the names of its
storages, and then each storage's length and bytes.
"""

import pickle
from collections import OrderedDict
from io import BufferedReader
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

MAGIC = 0x1950A86A20F9469CFC6C
TYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class Inert:
    """Stands for any class or function that a pickle names, and does nothing."""

    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...


class _View(Inert):
    def __init__(self, storage: str, offset: int, shape: Any, strides: Any, *_: object) -> None:
        self.storage, self.place = storage, (shape, strides, offset)


class _Reader(pickle.Unpickler):
    def __init__(self, file: BufferedReader, types: dict[str, torch.dtype]) -> None:
        super().__init__(file)
        self.types = types

    def find_class(self, module: str, name: str) -> Any:
        known = TYPES | {"OrderedDict": OrderedDict}
        # A class of its own each time, since a pickle can set a class's attributes.
        return known.get(name) or type(
            name, (_View if name == "_rebuild_tensor_v2" else Inert,), {}
        )

    def persistent_load(self, described: Any) -> str:
        _, kind, name, *_ = described
        self.types[name] = kind
        return name


def read_old_checkpoint(path: Path) -> Any:
    types: dict[str, torch.dtype] = {}
    with path.open("rb") as file:
        parts = (_Reader(file, types).load() for _ in range(5))
        if next(parts) != MAGIC:
            raise pickle.UnpicklingError
        *_, stored, names = parts
        storages = {name: _storage(file, types[name]) for name in names}
    return tree_map_only(_View, lambda view: storages[view.storage].as_strided(*view.place), stored)


def _storage(file: BufferedReader, kind: torch.dtype) -> Tensor:
    if len(size_field := file.read(8)) < 8:
        raise EOFError
    storage = torch.empty(int.from_bytes(size_field, "little"), dtype=kind)
    if file.readinto(storage.view(torch.uint8).numpy()) != storage.nbytes:
        raise EOFError
    return storage
