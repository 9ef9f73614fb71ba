"""ECAPA-TDNN (Desplanques et al., 2020), as SpeechBrain publishes it for VoxCeleb.

SpeechBrain's own loader runs whatever a model's YAML file names.
"""

from itertools import accumulate

import librosa
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.audio.waveform import Speech
from affetto.downloads.hub import hub_folder
from affetto.hardware import best_device, to_keep
from affetto.scoring.settings import ECAPA_FILE
from affetto.weights import assign, read_pickled, renamed

SAMPLE_RATE, WINDOW, HOP, BANDS, SHORTEST = 16_000, 400, 160, 80, 1600
CHANNELS, NARROW, SPLITS, DILATIONS, EMBEDDING = 1024, 128, 8, (2, 3, 4), 192
NAMES = [
    (r"^blocks\.0", "first"),
    *((rf"^blocks\.{n + 1}", f"blocks.{n}") for n in range(len(DILATIONS))),
    (r"\.conv\.conv\.", ".0."),
    (r"\.norm\.norm\.", ".2."),
    (r"\.(conv|norm)\.(?=[a-z_]+$)", "."),
    (r"tdnn1", "before"),
    (r"tdnn2", "after"),
    (r"res2net_block\.blocks", "chain"),
    (r"se_block\.conv1", "gate.0"),
    (r"se_block\.conv2", "gate.2"),
    (r"^mfa", "mix"),
    (r"^asp\.tdnn", "attention.0"),
    (r"^asp\.0", "attention.2"),
    (r"^asp_bn", "head.0"),
    (r"^fc", "head.1"),
]


def _layer(inputs: int, outputs: int, kernel: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv1d(inputs, outputs, kernel, 1, "same", dilation, padding_mode="reflect")
    return nn.Sequential(conv, nn.ReLU(), nn.BatchNorm1d(outputs))


class Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        width = CHANNELS // SPLITS
        self.before, self.after = _layer(CHANNELS, CHANNELS), _layer(CHANNELS, CHANNELS)
        self.chain = nn.ModuleList(_layer(width, width, 3, dilation) for _ in range(SPLITS - 1))
        self.gate = nn.Sequential(
            nn.Conv1d(CHANNELS, NARROW, 1), nn.ReLU(), nn.Conv1d(NARROW, CHANNELS, 1), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        kept, *parts = self.before(x).chunk(SPLITS, dim=1)
        chained = [torch.zeros_like(kept)]
        for layer, part in zip(self.chain, parts, strict=True):
            chained.append(layer(part + chained[-1]))
        hidden = self.after(torch.cat([kept, *chained[1:]], dim=1))
        return x + hidden * self.gate(hidden.mean(2, keepdim=True))


class Ecapa(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        wide = CHANNELS * len(DILATIONS)
        self.first, self.mix = _layer(BANDS, CHANNELS, 5), _layer(wide, wide)
        self.blocks = nn.ModuleList(map(Block, DILATIONS))
        self.attention = nn.Sequential(
            _layer(3 * wide, NARROW), nn.Tanh(), nn.Conv1d(NARROW, wide, 1), nn.Softmax(2)
        )
        self.head = nn.Sequential(nn.BatchNorm1d(2 * wide), nn.Conv1d(2 * wide, EMBEDDING, 1))
        weights = hub_folder(model, [ECAPA_FILE]) / ECAPA_FILE
        assign(self, renamed(read_pickled(weights, ""), NAMES), weights)
        self.device = best_device()
        self.eval().to(self.device)

    @torch.inference_mode()
    def forward(self, speech: Speech) -> np.ndarray:
        x = self.first(torch.from_numpy(_bands(speech.at(SAMPLE_RATE)))[None].to(self.device))
        _, *depths = accumulate(self.blocks, lambda hidden, block: block(hidden), initial=x)
        x = self.mix(torch.cat(depths, dim=1))
        context = _moments(x, 1 / x.shape[2]).expand(-1, -1, x.shape[2])
        pooled = _moments(x, self.attention(torch.cat([x, context], dim=1)))
        return to_keep(F.normalize(self.head(pooled))[0, :, 0])


def _moments(x: Tensor, weights: Tensor | float) -> Tensor:
    mean = (weights * x).sum(2, keepdim=True)
    spread = (weights * (x - mean) ** 2).sum(2, keepdim=True).clamp_min(1e-12).sqrt()
    return torch.cat([mean, spread], dim=1)


def _bands(audio: np.ndarray) -> np.ndarray:
    """In dB, less their means. Each filter is as wide above its centre as below."""
    audio = np.pad(audio, (0, max(0, SHORTEST - len(audio))))
    power = np.abs(librosa.stft(audio, n_fft=WINDOW, hop_length=HOP, window="hamming")) ** 2
    edges = librosa.mel_frequencies(BANDS + 2, fmax=SAMPLE_RATE / 2, htk=True)[:-1, None]
    hertz = librosa.fft_frequencies(sr=SAMPLE_RATE, n_fft=WINDOW)
    decibels = librosa.power_to_db(
        (1 - abs(hertz - edges[1:]) / np.diff(edges, axis=0)).clip(0) @ power
    )
    return (decibels - decibels.mean(1, keepdims=True)).astype("float32")
