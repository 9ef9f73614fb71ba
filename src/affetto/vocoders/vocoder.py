"""What every vocoder offers, and its file."""

from abc import ABC, abstractmethod
from pathlib import Path

import torch
from torch import Tensor, nn

from affetto.audio.settings import MelSettings
from affetto.registry import VOCODERS
from affetto.vocoders.settings import VocoderSettings
from affetto.weights import assign, read_weights, write_weights


class Vocoder(nn.Module, ABC):
    window: Tensor

    def __init__(self, settings: VocoderSettings, mel: MelSettings) -> None:
        super().__init__()
        self.settings, self.mel = settings, mel
        self.register_buffer("window", torch.hann_window(mel.n_fft), persistent=False)

    @abstractmethod
    def prepare(self, checkpoint: Path | None) -> None:
        """Fill in the weights, from a published checkpoint if this vocoder needs one."""

    @abstractmethod
    def forward(self, log_mel: Tensor, mixed: bool = False) -> Tensor:
        """(frames, bands) to frames × hop samples. With `mixed`, a network works in bfloat16."""

    def save(self, path: Path) -> None:
        header = {"settings": self.settings.model_dump(), "mel": self.mel.model_dump()}
        write_weights(path, self.state_dict(), header)


def load_vocoder(path: Path) -> Vocoder:
    tensors, header = read_weights(path)
    settings = VocoderSettings(**header["settings"])
    vocoder = VOCODERS.load(settings.name)(settings, MelSettings(**header["mel"]))
    assign(vocoder, tensors, path)
    return vocoder.eval()
