"""What a voice's bridge has learnt: its gate, and how a CDE's state moves through one phone."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from affetto.adapters.bridge.bridge import Bridge
from affetto.adapters.bridge.cde import Cde
from affetto.report import figures
from affetto.text.phonemes import to_phonemes
from affetto.text.symbols import to_tokens
from affetto.voice.voice import Voice

WORDS, VOWEL = "So far away.", "ɑ"
FRAMES = (4, 8, 16, 32)
STEP = 1 / 16


class Shown(NamedTuple):
    gate: float
    trajectory: str | None  # a picture


def show_bridges(voices: Mapping[str, Path]) -> dict[str, Shown]:
    shown = {}
    for name, folder in voices.items():
        voice = Voice(folder, "cpu")
        for bridge in [
            part for part in voice.system.adapters.modules() if isinstance(part, Bridge)
        ]:
            drawn = None
            if isinstance(bridge, Cde) and voice.card.backbone == "matcha":
                drawn = figures.trajectories(trajectories(voice, bridge))
            shown[name] = Shown(bridge.gate.item(), drawn)
    return shown


@torch.inference_mode()
def trajectories(voice: Voice, cde: Cde) -> dict[float, np.ndarray]:
    """States (time, hidden) through the vowel and its blank, by the milliseconds that they last."""
    backbone, phonemes = voice.system.backbone, to_phonemes(WORDS)
    row = voice.card.speakers[voice.speakers[0]]
    encoding = backbone.encode([to_tokens(phonemes)], backbone.speakers[[row]])
    token = 2 * phonemes.index(VOWEL) + 1
    durations = np.tile(voice.system.durations(encoding, None, 1), (len(FRAMES), 1))
    durations[:, token : token + 2] = np.array(FRAMES)[:, None] // 2
    cde.settings = cde.settings.model_copy(update={"step": STEP})
    path = cde.path(encoding.prior.expand(len(FRAMES), -1, -1), list(durations))
    states = cde.hidden_states(path, [token + np.arange(0, 2 + STEP, STEP)] * len(FRAMES)).values
    milliseconds = 1000 * backbone.config.mel.hop / voice.sample_rate
    return {frames * milliseconds: own.numpy() for frames, own in zip(FRAMES, states, strict=True)}
