"""What a frozen speech language model, WavLM, hears in a waveform."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.backbones.styletts2.settings import SAMPLE_RATE

SLM_RATE = 16_000
CROSSINGS, ROLL_OFF = 6, 0.99  # of the resampling filter, as in the authors' training


def hidden_states(slm: nn.Module, audio: Tensor) -> tuple[Tensor, ...]:
    """Each layer's, as (batch, time, channels)."""
    return slm(input_values=resampled(audio), output_hidden_states=True).hidden_states


def resampled(audio: Tensor) -> Tensor:
    """To the model's rate, by a windowed sinc. No library that we use has one with a gradient."""
    inputs, outputs = (rate // math.gcd(SAMPLE_RATE, SLM_RATE) for rate in (SAMPLE_RATE, SLM_RATE))
    cutoff = ROLL_OFF * outputs
    reach = math.ceil(CROSSINGS * inputs / cutoff)
    times = torch.arange(-reach, reach + inputs) / inputs - torch.arange(outputs)[:, None] / outputs
    crossings = (times * cutoff).clamp(-CROSSINGS, CROSSINGS)
    taps = crossings.sinc() * (crossings * math.pi / (2 * CROSSINGS)).cos() ** 2 * cutoff / inputs
    with torch.autocast(audio.device.type, enabled=False):
        windows = F.pad(audio, (reach, reach + inputs)).unfold(1, taps.shape[1], inputs)
        phases = windows @ taps.T.to(audio.device)
    return phases.flatten(1)[:, : math.ceil(audio.shape[1] * outputs / inputs)]
