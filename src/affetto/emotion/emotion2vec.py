"""emotion2vec and emotion2vec+, on FunASR's model code.

FunASR's own loader leaves missing weights at random, and evaluates a string from the model's
configuration. So the model is built and filled here.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from ruamel.yaml import YAML, YAMLError
from torch import Tensor

from affetto.audio.waveform import Speech
from affetto.downloads.hub import hub_folder, weight_file
from affetto.emotion.settings import EmbedderSettings
from affetto.errors import AffettoError
from affetto.extras import require_extra
from affetto.hardware import best_device
from affetto.weights import assign, read_pickled, renamed

SAMPLE_RATE = 16_000
SHORTEST = 400  # samples: the model's first frame
_LAYERS = r"\[\(\d+,\d+,\d+\)(?:,\(\d+,\d+,\d+\))*\](?:\*\d\d?)?"
CONVOLUTIONS = re.compile(rf"{_LAYERS}(?:\+{_LAYERS})*")  # as in [(512,10,5)]+[(512,3,2)]*4


class Emotion2VecEmbedder:
    """`labels` is empty but for emotion2vec+, which has a classifier."""

    def __init__(self, settings: EmbedderSettings, device: torch.device | None = None) -> None:
        require_extra("emotion2vec")
        folder = hub_folder(settings.model)
        if not (weights := weight_file(folder)):
            raise AffettoError(f"{settings.model} has no weights. Name an emotion2vec model.")
        config, tokens = _configuration(folder), folder / "tokens.txt"
        self.labels = tokens.read_text(encoding="utf-8").split() if tokens.exists() else []

        from funasr.models.emotion2vec.model import Emotion2vec

        self.model = Emotion2vec(model_conf=config, vocab_size=len(self.labels))
        self.model.modality_encoders["AUDIO"].decoder = None  # of pre-training
        tensors = renamed(read_pickled(weights, "model", "state_dict", ""), [(r"^d2v_model\.", "")])
        used = tensors.keys() & self.model.state_dict().keys()  # the rest is of pre-training, too
        assign(self.model, {name: tensors[name] for name in used}, weights)
        self.device = device or best_device()
        self.model.eval().to(self.device)

    @torch.inference_mode()
    def __call__(self, speech: Speech) -> np.ndarray:
        return self._embedding(speech).cpu().numpy()

    @torch.inference_mode()
    def heard(self, speech: Speech) -> tuple[np.ndarray, dict[str, float]]:
        """With the probabilities by English name, from labels such as `生气/angry`."""
        used = {n: label for n, label in enumerate(self.labels) if not label.startswith("unuse")}
        if not used:
            raise AffettoError("That emotion2vec has no classifier. Name an emotion2vec+ model.")
        embedding, names = (
            self._embedding(speech),
            [label.rpartition("/")[2] for label in used.values()],
        )
        odds = self.model.proj(embedding)[list(used)].softmax(0).tolist()
        return embedding.cpu().numpy(), dict(zip(names, odds, strict=True))

    def _embedding(self, speech: Speech) -> Tensor:
        audio = torch.from_numpy(speech.at(SAMPLE_RATE)).to(self.device)
        if self.model.cfg.normalize:
            audio = F.layer_norm(audio, audio.shape)
        audio = F.pad(audio, (0, max(0, SHORTEST - len(audio))))
        return self.model.extract_features(audio[None])["x"][0].mean(0)


def _configuration(folder: Path) -> Any:
    try:
        config = YAML(typ="safe", pure=True).load(folder / "config.yaml")["model_conf"]
        convolutions = config["modalities"]["audio"]["feature_encoder_spec"]
    except (OSError, YAMLError, LookupError, TypeError) as error:
        raise AffettoError(
            f"{folder} has no config.yaml of an emotion2vec model. Correct embedder.model."
        ) from error
    if not CONVOLUTIONS.fullmatch(str(convolutions).replace(" ", "")):
        raise AffettoError(
            f"feature_encoder_spec in {folder}/config.yaml is not a plain list of layers, and "
            "would be run as code. Download the model again from its makers."
        )
    return config
