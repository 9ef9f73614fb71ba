"""espeak's IPA as ARPAbet phones, which MFA's English model and most TextGrids use."""

import re
from typing import NamedTuple

from affetto.text.symbols import PUNCTUATION

VOWELS = {
    "AA": "ɑ ɒ a", "AE": "æ", "AH": "ʌ ə ɐ", "AO": "ɔ o", "AW": "aʊ aw", "AY": "aɪ aj", "EH": "ɛ e",
    "ER": "ɜːɹ ɚɹ ɜ ɚ ɝ", "EY": "eɪ ej", "IH": "ɪ ᵻ ɨ", "IY": "i y", "OW": "oʊ əʊ ow", "OY": "ɔɪ ɔj",
    "UH": "ʊ", "UW": "u ʉ",
}  # fmt: skip
CONSONANTS = {
    "B": "b", "CH": "tʃ", "D": "d", "DH": "ð", "F": "f", "G": "ɡ ɟ", "HH": "h ç", "JH": "dʒ",
    "K": "k x c", "L": "l ɬ ɫ ʎ", "M": "m ɱ", "N": "n ɲ", "NG": "ŋ", "P": "p", "R": "ɹ r", "S": "s",
    "SH": "ʃ", "T": "t ɾ ʔ ʈ", "TH": "θ", "V": "v", "W": "w", "Y": "j", "Z": "z", "ZH": "ʒ",
}  # fmt: skip
ARPABET = {ipa: name for name, forms in (VOWELS | CONSONANTS).items() for ipa in forms.split()}
_SOUND = "|".join(sorted(ARPABET, key=len, reverse=True))
# Length marks and other modifiers belong to the phone before them, and stress to the one after.
PHONE = re.compile(f"([ˈˌ]?)({_SOUND})(?:(?!{_SOUND})[^ ˈˌ{PUNCTUATION}])*")
STRESS = {"": "0", "ˈ": "1", "ˌ": "2"}


class Phone(NamedTuple):
    name: str  # a vowel's ends in its stress
    start: int  # in symbols of the phoneme string
    end: int
    begins_word: bool


def phones_of(phonemes: str) -> list[Phone]:
    return [
        Phone(
            ARPABET[match[2]] + (STRESS[match[1]] if ARPABET[match[2]] in VOWELS else ""),
            *match.span(),
            match.start() == 0 or phonemes[match.start() - 1] == " ",
        )
        for match in PHONE.finditer(phonemes)
    ]


def words_of(phonemes: str) -> list[str]:
    """espeak joins a few, such as "in the"."""
    return re.findall(f"[^ {PUNCTUATION}]+", phonemes)


def plain_name(label: str) -> str:
    """A phone in ARPAbet or IPA, as ARPAbet without stress; empty if it is neither."""
    if (name := label.upper().rstrip("012")) in VOWELS | CONSONANTS and label.isascii():
        return name
    return ARPABET[match[2]] if (match := PHONE.fullmatch(label)) else ""
