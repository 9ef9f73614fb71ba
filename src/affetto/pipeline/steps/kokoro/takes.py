"""The clips that Kokoro learns from, levelled and trimmed, with their pitch and energy."""

from pathlib import Path

import numpy as np

from affetto.audio.waveform import Speech
from affetto.backbones.styletts2.bert import POSITIONS
from affetto.corpus.manifest import Utterance
from affetto.errors import AffettoError
from affetto.pipeline.takes import write_takes
from affetto.pipeline.work import Work
from affetto.text.kokoro import to_tokens
from affetto.training.kokoro.takes import analysed


def run(work: Work, split: Path, features: Path, most: int | None, max_left_out: float) -> None:
    write_takes(work.out, compute_take_signal, split, features, max_left_out, most)


def compute_take_signal(clip: Utterance, speech: Speech) -> np.ndarray:
    tokens, signal = len(to_tokens(clip.phonemes)), analysed(speech)
    if tokens > min(POSITIONS, len(signal) // 2):
        raise AffettoError(f"its {tokens} sounds are too many for Kokoro or for its length")
    return signal
