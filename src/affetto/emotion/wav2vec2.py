"""Emotion embeddings from the middle layers of wav2vec 2.0."""

import numpy as np
import torch
from transformers import Wav2Vec2Model

from affetto.audio.waveform import Speech
from affetto.emotion.settings import EmbedderSettings
from affetto.errors import AffettoError
from affetto.pretrained import load_pretrained

SAMPLE_RATE = 16_000
SHORTEST = 400  # samples: the model's first frame


class Wav2Vec2Embedder:
    def __init__(self, settings: EmbedderSettings, device: torch.device | None = None) -> None:
        self.layers = settings.layers
        self.model = load_pretrained(
            Wav2Vec2Model, settings.model, fresh={"masked_spec_embed"}, device=device
        )
        if max(self.layers) > (depth := len(self.model.encoder.layers)):
            raise AffettoError(f"{settings.model} has {depth} layers. Lower embedder.layers.")
        del self.model.encoder.layers[max(self.layers) :]

    @torch.inference_mode()
    def __call__(self, speech: Speech) -> np.ndarray:
        """One clip at a time: this model normalises over time, so padding would change the result."""
        audio = speech.at(SAMPLE_RATE)
        audio = np.pad(
            (audio - audio.mean()) / (audio.std() + 1e-7), (0, max(0, SHORTEST - len(audio)))
        )
        states = self.model(
            torch.from_numpy(audio)[None].to(self.model.device), output_hidden_states=True
        )
        return (
            torch.cat([states.hidden_states[layer] for layer in self.layers])
            .mean((0, 1))
            .cpu()
            .numpy()
        )
