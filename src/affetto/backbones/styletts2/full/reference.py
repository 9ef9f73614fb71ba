"""The style of a reference clip."""

import librosa
import numpy as np
import torch
from torch import Tensor

from affetto.audio.waveform import Speech
from affetto.backbones.styletts2.full.features import input_mel
from affetto.backbones.styletts2.full.model import StyleTts2
from affetto.backbones.styletts2.full.style_encoder import FEWEST_INSTANTS
from affetto.backbones.styletts2.settings import HOP, SAMPLE_RATE

TRIM = 30  # dB below the loudest frame


def style_of(model: StyleTts2, speech: Speech) -> Tensor:
    """(channels,). A single word is filled out with silence, as training clips are."""
    audio = librosa.effects.trim(speech.at(SAMPLE_RATE), top_db=TRIM)[0]
    audio = np.pad(audio, (0, max(0, FEWEST_INSTANTS * HOP - len(audio))))
    return model.style(input_mel(torch.from_numpy(audio).to(model.device))[None])[0, 0]
