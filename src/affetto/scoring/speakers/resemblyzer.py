"""Resemblyzer's GE2E encoder."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from transformers.audio_utils import mel_filter_bank  # librosa takes seconds to import

from affetto.audio.waveform import Speech, at_level
from affetto.downloads.wheels import wheel_file
from affetto.hardware import best_device, to_keep
from affetto.weights import assign, read_pickled

SAMPLE_RATE, WINDOW_FRAMES = 16_000, 160  # the encoder was trained on windows of 1.6 s
N_FFT, HOP, BANDS = 400, 160, 40


class Resemblyzer(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.lstm, self.linear = nn.LSTM(BANDS, 256, 3, batch_first=True), nn.Linear(256, 256)
        tensors = read_pickled(weights := wheel_file(model), "model_state")
        del tensors["similarity_weight"], tensors["similarity_bias"]  # of the training loss
        assign(self, tensors, weights)
        filters = mel_filter_bank(
            N_FFT // 2 + 1, BANDS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney"
        )
        self.filters = torch.from_numpy(filters).float()
        self.to(best_device())

    @torch.inference_mode()
    def forward(self, speech: Speech) -> np.ndarray:
        audio = at_level(speech.at(SAMPLE_RATE), -30)
        power = torch.stft(
            torch.from_numpy(audio), N_FFT, HOP, window=torch.hann_window(N_FFT), pad_mode="constant",
            return_complex=True,
        ).abs().square()  # fmt: skip
        mel = power.T @ self.filters
        spare = max(0, len(mel) - WINDOW_FRAMES)
        starts = np.linspace(0, spare, 1 + -(-spare // (WINDOW_FRAMES // 2))).astype(int)
        windows = torch.stack([mel[s : s + WINDOW_FRAMES] for s in starts])
        _, (hidden, _) = self.lstm(windows.to(self.linear.weight.device))
        mean = F.normalize(self.linear(hidden[-1]).relu()).mean(0)
        return to_keep(F.normalize(mean, dim=0))
