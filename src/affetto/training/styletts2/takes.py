"""Recordings as StyleTTS 2 learns from them: as they are, between two silences."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affetto.audio.waveform import Speech
from affetto.backbones.styletts2.bert import POSITIONS
from affetto.backbones.styletts2.settings import FRAME, HOP, SAMPLE_RATE
from affetto.corpus.manifest import Utterance
from affetto.errors import AffettoError
from affetto.packs import Pack
from affetto.text.styletts2 import to_tokens
from affetto.training.styletts2.settings import FEWEST_FRAMES

SILENCE = 5000  # samples at each end


class Take(NamedTuple):
    id: str
    tokens: np.ndarray
    signal: np.ndarray  # (instants, HOP) samples; mapped from disk
    speaker: str

    @classmethod
    def of(cls, clip: Utterance, speech: Speech) -> Take:
        audio, tokens = np.pad(speech.at(SAMPLE_RATE), SILENCE), to_tokens(clip.phonemes)
        frames = max(-(-len(audio) // FRAME), FEWEST_FRAMES)
        if len(tokens) > min(POSITIONS, frames):
            raise AffettoError(
                f"its {len(tokens)} sounds are too many for StyleTTS 2 or for its length"
            )
        signal = np.pad(audio, (0, frames * FRAME - len(audio))).reshape(-1, HOP)
        return cls(clip.id, tokens, signal, clip.speaker)

    @property
    def audio(self) -> np.ndarray:
        return self.signal.astype("float32").ravel()


def load_takes(clips: Iterable[Utterance], takes: Path) -> list[Take]:
    signals = Pack(takes / "signals")
    return [Take(c.id, to_tokens(c.phonemes), signals[c.id], c.speaker) for c in clips]
