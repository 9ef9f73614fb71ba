"""The `styletts2` package, as an oracle."""

import sys
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

from ruamel.yaml import YAML

from benchmarks.peers import PEERS

MODULES = {
    "models": "models",
    "losses": "losses",
    "utils": "utils",
    "sampler": "Modules.diffusion.sampler",
    "slmadv": "Modules.slmadv",
    "bert": "Utils.PLBERT.util",
}


@cache
def import_styletts2():
    """It needs only torchaudio's Python, whose compiled part is tied to one build of torch.

    That is kept apart, or other libraries would find it and try to use it.
    """
    sys.path.append(str(PEERS))
    sys.modules["monotonic_align"] = sys.modules["monotonic_align.core"] = MagicMock()
    sys.modules["torchaudio._extension"] = MagicMock(_IS_TORCHAUDIO_EXT_AVAILABLE=False)
    import_module("transformers.models.albert.modeling_albert")
    with patch("sys.path", [*sys.path, str(PEERS / "apart")]):
        torchaudio = import_module("torchaudio")
    modules = {name: import_module(f"styletts2.{path}") for name, path in MODULES.items()}
    del sys.modules["torchaudio"]
    return SimpleNamespace(torchaudio=torchaudio, **modules)


def published_styletts2(bert, slm_channels=768, slm_layers=13):
    """Each part of the LibriTTS model, with random weights. `bert` overrides PL-BERT's sizes."""
    package = import_styletts2()

    def settings(path):
        return YAML(typ="safe").load(PEERS / "styletts2" / path)["model_params"]

    sizes = package.utils.recursive_munch(settings("Configs/config_ft.yml"))
    sizes.slm.update(hidden=slm_channels, nlayers=slm_layers)
    albert = package.bert.AlbertConfig(**settings("Utils/PLBERT/config.yml") | bert)
    return package.models.build_model(
        sizes,
        package.models.ASRCNN(**settings("Utils/ASR/config.yml")),
        package.models.JDCNet(num_class=1),
        package.bert.CustomAlbert(albert),
    )
