"""StyleTTS 2 in Affetto's own files, and the mean styles that go with it."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils import parametrize

from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.weights import assign, read_weights, weightless, write_weights

MODEL, STYLES = "backbone.safetensors", "mean_styles.safetensors"
TEACHERS = "teachers/teachers.safetensors"  # in a folder, since a voice takes the files beside it


def save(folder: Path, model: StyleTts2, teachers: Teachers) -> None:
    for name, network in ((MODEL, model), (TEACHERS, teachers)):
        write_weights(folder / name, network.state_dict(), model.shape.model_dump())


def load_model(folder: Path) -> StyleTts2:
    return _loaded(StyleTts2, folder / MODEL)


def load_teachers(folder: Path) -> Teachers:
    return _loaded(Teachers, folder / TEACHERS)


def frozen(model: StyleTts2) -> StyleTts2:
    """With each weight's norm multiplied out, once and not at each use."""
    for layer in [layer for layer in model.modules() if parametrize.is_parametrized(layer)]:
        parametrize.remove_parametrizations(layer, "weight")
    return model.requires_grad_(False)


def save_mean_styles(folder: Path, styles: Mapping[str, Tensor]) -> None:
    """By emotion, with a row for each speaker."""
    write_weights(folder / STYLES, {"styles": torch.stack([*styles.values()])}, [*styles])


def read_mean_styles(folder: Path) -> dict[str, Tensor]:
    tensors, emotions = read_weights(folder / STYLES)
    return dict(zip(emotions, tensors["styles"], strict=True))


def _loaded[Network: (StyleTts2, Teachers)](kind: type[Network], path: Path) -> Network:
    tensors, shape = read_weights(path)
    with weightless():
        network = kind(FullShape.model_validate(shape))
    assign(network, tensors, path)
    return network.eval()
