"""StyleTTS 2's spelling of sounds: Matcha-TTS's symbols, with a space before each pause mark."""

import re

import numpy as np

from affetto.text.normalise import PAUSES
from affetto.text.symbols import BLANK, IDS


def spelt(phonemes: str) -> str:
    return re.sub(f"(?=[{PAUSES}])", " ", phonemes)


def to_tokens(phonemes: str) -> np.ndarray:
    """Symbol ids, between two blanks."""
    return np.array([BLANK, *(IDS[symbol] for symbol in spelt(phonemes)), BLANK])
