"""Weights on disk: loaded strictly, and never by running code from the file."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from affetto.errors import AffettoError
from affetto.files import atomic
from affetto.old_checkpoints import Inert, read_old_checkpoint
from affetto.schema import RESTORE_RESULT

FORMAT = 1


def write_weights(path: Path, tensors: Mapping[str, Tensor], header: Any = None) -> None:
    """Write `tensors` and the JSON value `header`, with a checksum of both."""
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {"format": FORMAT, "header": header, "crc32": _compute_checksum(plain, header)}
    with atomic(path) as draft:
        draft.write_bytes(save(plain, {"affetto": json.dumps(metadata)}))


def read_weights(path: Path, remedy: str = RESTORE_RESULT) -> tuple[dict[str, Tensor], Any]:
    """Return the tensors and the header that `write_weights` was given.

    Raises:
        AffettoError: The file is unreadable or fails its checksum. The message ends with `remedy`.
    """
    with _open_weights(path, remedy) as (file, metadata):
        is_newer = metadata["format"] > FORMAT
        if not is_newer:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            header = metadata["header"]
            if "crc32" in metadata and metadata["crc32"] != _compute_checksum(tensors, header):
                raise ValueError("its content does not match its checksum")
    if is_newer:
        raise AffettoError(f"{path} was written by a newer Affetto. Upgrade to open it.")
    return tensors, header


def has_checksum(path: Path) -> bool:
    """Return whether `read_weights` can verify the file. Affetto 0.1.0 wrote no checksums."""
    with _open_weights(path, RESTORE_RESULT) as (_, metadata):
        return "crc32" in metadata


@contextmanager
def _open_weights(path: Path, remedy: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    try:
        with path.open("rb") as opened, safe_open(_get_utf8_path(path, opened), "pt") as file:
            yield file, json.loads((file.metadata() or {})["affetto"])
    except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
        raise AffettoError(
            f"{path} is missing, damaged or not Affetto's ({error}). {remedy}"
        ) from error


def _get_utf8_path(path: Path, opened: BinaryIO) -> str:
    """Return another name for `path` if it is not valid UTF-8, which safetensors requires."""
    is_valid = not re.search("[\ud800-\udfff]", str(path))
    return str(path) if is_valid else f"/dev/fd/{opened.fileno()}"


def _compute_checksum(tensors: Mapping[str, Tensor], header: Any) -> int:
    """Return the CRC-32 of `header`, and of the name, shape and bytes of each contiguous tensor."""
    checksum = zlib.crc32(json.dumps(header).encode())
    for name in sorted(tensors):
        tensor = tensors[name]
        checksum = zlib.crc32(f"{name} {list(tensor.shape)}".encode(), checksum)
        flat = tensor.as_strided((tensor.numel(),), (1,))
        checksum = zlib.crc32(flat.view(torch.uint8).numpy().data, checksum)
    return checksum


class _Undrawn(TorchFunctionMode):
    """A draw imports SymPy, even on the meta device."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        draws = getattr(function, "__module__", None) == nn.init.__name__
        return kwargs["tensor"] if draws else function(*args, **kwargs or {})


@contextmanager
def weightless() -> Iterator[None]:
    """For building a model that `assign` will fill. Drawing weights to replace them takes seconds."""
    with torch.device("meta"), _Undrawn():
        yield


def assign(model: nn.Module, tensors: Mapping[str, Tensor], source: Path) -> None:
    """Fill every weight of `model`, or say which do not fit."""
    wanted = model.state_dict()
    shared = wanted.keys() & tensors.keys()
    faults = {
        "missing": wanted.keys() - shared,
        "unexpected": tensors.keys() - shared,
        "of another shape": {name for name in shared if wanted[name].shape != tensors[name].shape},
    }
    found = [
        f"{len(names)} {fault}, such as {min(names)}" for fault, names in faults.items() if names
    ]
    if found:
        raise AffettoError(
            f"The weights in {source} do not fit {type(model).__name__}: {'; '.join(found)}. "
            "Use a whole checkpoint of this model."
        )
    model.load_state_dict(tensors, assign=any(tensor.is_meta for tensor in wanted.values()))


def read_pickled(path: Path, *entries: str) -> dict[str, Tensor]:
    """The tensors under the first of `entries` that a checkpoint has, less any `module.` prefix.

    An empty entry stands for the checkpoint itself.
    """
    try:
        stored = (_read_zipped if zipfile.is_zipfile(path) else read_old_checkpoint)(path)
        tensors = [stored.get(entry, stored) for entry in entries if entry in (*stored, "")][0]
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise AffettoError(
            f"{path} is not a checkpoint with plain weights under '{entries[0]}'. "
            "Download it again from the model's makers."
        ) from error
    return renamed(tensors, [(r"^module\.", "")])


def _read_zipped(path: Path) -> Any:
    # The restricted unpickler adds items only to real dictionaries.
    stand_ins: list[Any] = [
        (
            (lambda *_: {}) if name == "collections.defaultdict" else type("Inert", (Inert,), {}),
            name,
        )
        for name in torch.serialization.get_unsafe_globals_in_checkpoint(path)
    ]
    with torch.serialization.safe_globals(stand_ins):
        return torch.load(path, map_location="cpu", weights_only=True)


def renamed(tensors: Mapping[str, Tensor], rules: Sequence[tuple[str, str]]) -> dict[str, Tensor]:
    """Rewrite each name by every (pattern, replacement) in turn."""
    for pattern, replacement in rules:
        tensors = {re.sub(pattern, replacement, name): tensor for name, tensor in tensors.items()}
    return dict(tensors)


def folded(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """With each convolution's weight norm multiplied out."""
    plain = dict(tensors)
    for name in [name[:-2] for name in tensors if name.endswith("_g")]:
        if f"{name}_v" in plain:
            length, direction = plain.pop(f"{name}_g"), plain.pop(f"{name}_v")
            plain[name] = length * direction / direction.norm(dim=(1, 2), keepdim=True)
    return plain
