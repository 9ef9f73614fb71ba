"""Text to IPA, by espeak-ng."""

import locale
import logging
import os
import re
import threading
from functools import cache

import espeakng_loader
from phonemizer.backend import EspeakBackend
from phonemizer.backend.espeak.wrapper import EspeakWrapper

from affetto.errors import AffettoError
from affetto.text.normalise import PAUSES, normalise
from affetto.text.symbols import IDS, PUNCTUATION

LONGEST_TEXT = 2_000_000  # characters: a long novel
LONGEST_PHRASE = 160  # phonemes: about ten seconds, beyond what the backbones were trained on
# Where to split a long sentence, the best first.
GAPS = (
    f"[{PAUSES}]( )",
    r"ˈ[^\sˈ]*( )(?=(?:aɪ|hiː|ʃiː|ðeɪ|wiː|ɪt wʌz|ðɛɹwˌʌz|bˌʌt) )",  # where a clause is likely to start
    "( )(?=(?:ænd|ɔːɹ|wˌɪtʃ|bɪkˈʌz|wˌɛn|wˌaɪl) )",
    r"ˈ[^\sˈ]*( )(?=[^\sˈ]+ )",  # before an unstressed word, which leans on the next
    "( )",
    "()",
)
_ESPEAK_LOCK = threading.Lock()  # espeak keeps its state in globals
if hasattr(os, "register_at_fork"):  # a child must not inherit a held lock, or espeak in mid-call
    os.register_at_fork(
        before=_ESPEAK_LOCK.acquire,
        after_in_parent=_ESPEAK_LOCK.release,
        after_in_child=_ESPEAK_LOCK.release,
    )


@cache
def _espeak(accent: str) -> EspeakBackend:
    """Create a backend on the bundled espeak-ng. Restore phonemizer's defaults and the locale."""
    previous_library = EspeakWrapper._ESPEAK_LIBRARY
    previous_data_path = EspeakWrapper._ESPEAK_DATA_PATH
    previous_locale = locale.setlocale(locale.LC_CTYPE)  # espeak_Initialize sets it
    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    quiet = logging.Logger("espeak", logging.ERROR)
    try:
        return EspeakBackend(accent, with_stress=True, language_switch="remove-flags", logger=quiet)
    finally:
        EspeakWrapper.set_library(previous_library)
        EspeakWrapper.set_data_path(previous_data_path)
        locale.setlocale(locale.LC_CTYPE, previous_locale)


def _pronounce(words: str, accent: str) -> str:
    with _ESPEAK_LOCK:
        sounds = " ".join(_espeak(accent).phonemize([words], strip=True))
    sounds = sounds.replace("\u0303", "n")  # the table has no nasal vowels
    if not sounds or not set(sounds) <= IDS.keys():
        raise AffettoError(f"Cannot pronounce '{words}'. Respell it as it sounds.")
    return sounds


def require_within_limit(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise AffettoError(f"The text is over {LONGEST_TEXT:,} characters long. Speak it in parts.")


def checked_sounds(ipa: str) -> str:
    """IPA as a user types it."""
    sounds = " ".join(ipa.split()).translate(str.maketrans("g':", "ɡˈː", ".\u0361"))
    if odd := [
        sound for sound in sounds if sound not in IDS or sound in PUNCTUATION or sound.isupper()
    ]:
        raise AffettoError(f"'{odd[0]}' in /{ipa}/ is not an IPA sound that the voices know.")
    if not sounds:
        raise AffettoError("A pronunciation is empty. Give it in IPA.")
    return sounds


def to_phonemes(text: str, accent: str = "en-us") -> str:
    """IPA with stress and pause marks. espeak sees one clause at a time, so it drops no mark."""
    require_within_limit(text)
    clauses = re.findall(f" ?([^{PAUSES}]+)([{PAUSES}])", normalise(text))
    if not clauses:
        raise AffettoError(f"The text {text[:40]!r} has no words. Give at least one word to speak.")
    return " ".join(_pronounce(words, accent) + mark for words, mark in clauses)


def phrases(phonemes: str, opening: int | None = None) -> list[str]:
    """Sentences, with long ones split where a reader would pause; the first until it fits `opening`."""
    parts = [part for sentence in re.split(r"(?<=[.!?]) ", phonemes) for part in _fitted(sentence)]
    while opening and len(parts[0]) > opening:
        parts[:1] = _halves(parts[0])
    return parts


def _fitted(sentence: str) -> list[str]:
    if len(sentence) <= LONGEST_PHRASE:
        return [sentence]
    return [part for half in _halves(sentence) for part in _fitted(half)]


def _halves(sentence: str) -> tuple[str, str]:
    middle = len(sentence) // 2
    for gap in GAPS:
        places = (found.start(1) for found in re.finditer(gap, sentence))
        cuts = [place for place in places if abs(place - middle) < 0.8 * middle]
        if cuts:
            break
    cut = min(cuts, key=lambda position: abs(position - middle))
    head = sentence[:cut] + ("" if sentence[cut - 1] in PAUSES else ",")
    return head, sentence[cut:].lstrip()
