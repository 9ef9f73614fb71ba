"""Packages that serve as oracles and baselines. `make` installs them into .peers."""

import logging
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import torch

PEERS = Path(__file__).parents[1] / ".peers"


class Lightning(torch.nn.Module):
    def save_hyperparameters(self, **_):
        pass


def _stub(name, **members):
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)
    return sys.modules[name]


@cache
def import_matcha():
    """Make the models importable without the training framework around them."""
    sys.path.append(str(PEERS))
    import matcha

    matcha.utils = _stub(
        "matcha.utils", __path__=[str(PEERS / "matcha/utils")], get_pylogger=logging.getLogger
    )
    _stub("matcha.utils.pylogger", get_pylogger=logging.getLogger)
    _stub("matcha.utils.utils", plot_tensor=None)
    _stub("lightning", LightningModule=Lightning)
    _stub("lightning.pytorch.utilities", grad_norm=None)


@cache
def import_recipe():
    """pysptk and pyworld import `pkg_resources`, which setuptools has dropped, and hardly use it."""
    sys.path.append(str(PEERS))
    _stub("pkg_resources", get_distribution=distribution)
    modules = {name: import_module(name) for name in ("fastdtw", "pysptk", "pyworld")}
    del sys.modules["pkg_resources"]
    return SimpleNamespace(**modules)


@cache
def import_kokoro():
    """Its model, without its text front end."""
    _stub("kokoro", __path__=[str(PEERS / "kokoro")])
    _stub("loguru", logger=logging.getLogger("kokoro"))
    return import_module("kokoro.model")


def published_kokoro(file, bert):
    """`file` may hold no weights, which leaves them random. `bert` has PL-BERT's sizes."""
    generator = {
        "upsample_kernel_sizes": [20, 12], "upsample_rates": [10, 6], "upsample_initial_channel": 512,
        "gen_istft_hop_size": 5, "gen_istft_n_fft": 20, "resblock_kernel_sizes": [3, 7, 11],
        "resblock_dilation_sizes": [[1, 3, 5]] * 3,
    }  # fmt: skip
    config = {
        "vocab": {}, "n_token": 178, "hidden_dim": 512, "style_dim": 128, "n_layer": 3, "max_dur": 50,
        "dropout": 0, "text_encoder_kernel_size": 5, "n_mels": 80, "istftnet": generator,
        "plbert": bert | {"max_position_embeddings": 512},
    }  # fmt: skip
    return import_kokoro().KModel("", config, file).eval()


def published_matcha(speakers=109):
    """The published architecture, with random weights."""
    import_matcha()
    from matcha.models.matcha_tts import MatchaTTS

    encoder = SimpleNamespace(
        encoder_type="RoPE Encoder",
        encoder_params=SimpleNamespace(
            n_feats=80, n_channels=192, filter_channels=768, n_heads=2, n_layers=6, kernel_size=3,
            p_dropout=0.1, prenet=True,
        ),
        duration_predictor_params=SimpleNamespace(filter_channels_dp=256, kernel_size=3, p_dropout=0.1),
    )  # fmt: skip
    decoder = {"channels": [256, 256], "num_mid_blocks": 2, "num_heads": 2, "act_fn": "snakebeta"}
    flow = SimpleNamespace(solver="euler", sigma_min=1e-4)
    statistics = {"mel_mean": -6.630575, "mel_std": 2.482914}
    return MatchaTTS(178, speakers, 64, 80, encoder, decoder, flow, statistics, None).eval()


def published_hifigan():
    import_matcha()
    from matcha.hifigan.config import v1
    from matcha.hifigan.models import Generator

    return Generator(SimpleNamespace(**v1)).eval()


def published_ecapa():
    """SpeechBrain's features and its VoxCeleb model, with random weights. Neither uses the stubs."""
    sys.path.append(str(PEERS))
    _stub("speechbrain", __path__=[str(PEERS / "speechbrain")])
    for package in ("lobes", "lobes.models", "nnet", "processing", "dataio", "utils"):
        _stub(
            f"speechbrain.{package}",
            __path__=[str(PEERS.joinpath("speechbrain", *package.split(".")))],
        )
    import_module("transformers.models.wavlm.modeling_wavlm")  # before it can find the stub
    sys.modules["torchaudio"] = sys.modules["speechbrain.dataio.audio_io"] = MagicMock()
    features = import_module("speechbrain.lobes.features").Fbank(n_mels=80)
    model = import_module("speechbrain.lobes.models.ECAPA_TDNN").ECAPA_TDNN
    del sys.modules["torchaudio"]
    return features, model(80, channels=[1024, 1024, 1024, 1024, 3072])
