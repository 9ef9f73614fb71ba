"""Kokoro's spelling of sounds. It has one letter for each diphthong and affricate, and no length mark."""

import re

import numpy as np

from affetto.errors import AffettoError
from affetto.text.symbols import BLANK, IDS

SPELLINGS = {
    "ʔˌn\u0329": "tᵊn", "ʔn\u0329": "tᵊn", "n\u0329": "ᵊn", "l\u0329": "ᵊl", "\u0329": "",
    "eɪ": "A", "aɪ": "I", "aʊ": "W", "oʊ": "O", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ",
    "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɚɹ": "əɹ", "ɚ": "əɹ", "ː": "", "ʲ": "",
    "e": "A", "o": "ɔ", "r": "ɹ", "x": "k", "ç": "k", "ɬ": "l", "ɾ": "T", "ʔ": "t",
}  # fmt: skip
SPELT = re.compile("|".join(sorted(SPELLINGS, key=len, reverse=True)))
# Its ids are Matcha-TTS's, but for two, and it never learnt these symbols.
UNKNOWN = "_¡¿«»BCDEFGHJKLMNPRUVXZgɓʙɗɘɝɞʄɠɢʛɦɧħʜɭɬɫɮʟɱɵɶʘɺʀʉⱱʍʏʑʐʡʕʢǀǁǂǃˑʼʴʱʷˠˤ˞↑'\u0329"
VOCABULARY = {symbol: n for symbol, n in IDS.items() if symbol not in UNKNOWN} | {"A": 24, "ᵊ": 42}
VOWELS = [VOCABULARY[symbol] for symbol in "AIWOYaiuæɐɑɒɔəᵊɛɜɪʊʌᵻˈˌ"]  # and their stress marks
STRESS = VOCABULARY["ˈ"]
GAPS = [VOCABULARY[symbol] for symbol in " ;:,.!?—…"]


def to_tokens(phonemes: str) -> np.ndarray:
    """Symbol ids, between two blanks."""
    spelt = SPELT.sub(lambda found: SPELLINGS[found[0]], phonemes)
    if unknown := set(spelt) - VOCABULARY.keys():
        raise AffettoError(f"Kokoro has no sound '{min(unknown)}'. Respell the word that needs it.")
    return np.array([BLANK, *(VOCABULARY[symbol] for symbol in spelt), BLANK])
