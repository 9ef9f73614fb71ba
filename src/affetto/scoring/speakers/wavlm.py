"""WavLM with an x-vector head, for speaker verification."""

import numpy as np
import torch
import torch.nn.functional as F
from transformers import WavLMForXVector

from affetto.audio.waveform import Speech
from affetto.hardware import to_keep
from affetto.pretrained import WaveformInput, load_pretrained


class WavlmSpeakers:
    def __init__(self, model: str) -> None:
        self.model, self.prepare = load_pretrained(WavLMForXVector, model), WaveformInput(model)

    @torch.inference_mode()
    def __call__(self, speech: Speech) -> np.ndarray:
        audio = torch.from_numpy(self.prepare(speech.audio, speech.sample_rate))
        embedding = self.model(audio[None].to(self.model.device)).embeddings
        return to_keep(F.normalize(embedding)[0])
