"""Kokoro is too large to copy into each voice. It is converted once, and kept in the user's cache."""

from contextlib import suppress
from pathlib import Path

from torch import Tensor

from affetto.backbones.styletts2.kokoro import Kokoro
from affetto.backbones.styletts2.published import read_published
from affetto.backbones.styletts2.settings import Pinned, Published
from affetto.downloads.hub import cached_folder, hub_folder
from affetto.errors import AffettoError
from affetto.files import sha256
from affetto.places import cache
from affetto.weights import assign, has_checksum, read_weights, weightless, write_weights

STYLES = "styles.safetensors"


def pin(published: Published) -> Pinned:
    return Pinned(**dict(published), sha256=sha256(_file(published)))


def load_kokoro(pinned: Pinned) -> Kokoro:
    """Return the frozen model. A converted file that is missing or damaged is rebuilt."""
    with weightless():
        model = Kokoro(pinned.shape)
    converted_path = cache() / "kokoro" / f"{pinned.sha256}.safetensors"
    if not _load_converted(model, converted_path, pinned):
        source = _file(pinned)
        if not _is_pinned_file(source, pinned):
            raise AffettoError(
                f"{source.resolve()} is missing, damaged or not the Kokoro that this voice was "
                f"trained on, whose SHA-256 is {pinned.sha256}. Restore that file; or, if it was "
                "downloaded, delete it to download it again."
            )
        tensors = {name: tensor.contiguous() for name, tensor in read_published(source).items()}
        assign(model, tensors, source)
        with suppress(OSError):  # with a full or read-only cache, the next load converts again
            write_weights(converted_path, model.state_dict())
    return model.eval().requires_grad_(False)


def _load_converted(model: Kokoro, path: Path, pinned: Pinned) -> bool:
    """Fill `model` from the converted file at `path`, or return False if that must be rebuilt."""
    try:
        # A file with no checksum may be damaged. It is used only if rebuilding needs the network.
        if not has_checksum(path):
            directory = cached_folder(pinned.model, [pinned.file])
            if directory and _is_pinned_file(directory / pinned.file, pinned):
                return False
        assign(model, read_weights(path)[0], path)
    except AffettoError:
        return False
    return True


def _is_pinned_file(path: Path, pinned: Pinned) -> bool:
    return path.is_file() and sha256(path) == pinned.sha256


def save_styles(folder: Path, styles: Tensor, pinned: Pinned) -> None:
    write_weights(folder / STYLES, {"styles": styles}, pinned.model_dump())


def read_styles(path: Path) -> tuple[Tensor, Pinned]:
    """A row for each speaker, and the Kokoro that they were fitted to."""
    tensors, header = read_weights(path)
    if "styles" not in tensors:
        raise AffettoError(f"{path} holds no styles. Name a Kokoro voice's {STYLES}.")
    return tensors["styles"], Pinned.model_validate(header)


def load_styled(folder: Path) -> tuple[Kokoro, Tensor]:
    styles, pinned = read_styles(folder / STYLES)
    return load_kokoro(pinned), styles


def _file(published: Published) -> Path:
    return hub_folder(published.model, [published.file]) / published.file
