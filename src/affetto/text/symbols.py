"""Matcha-TTS's symbol table. Its order is fixed by the published checkpoints."""

from string import ascii_lowercase, ascii_uppercase

import numpy as np

PUNCTUATION = ';:,.!?¡¿—…"«»“”'
IPA = (
    "ɑɐɒæɓʙβɔɕçɗɖðʤəɘɚɛɜɝɞɟʄɡɠɢʛɦɧħɥʜɨɪʝɭɬɫɮʟɱɯɰŋɳɲɴøɵɸθœɶʘɹɺɾɻʀʁɽʂʃʈʧʉʊʋⱱʌɣɤʍχʎʏʑʐʒʔʡʕʢ"
    "ǀǁǂǃˈˌːˑʼʴʰʱʲʷˠˤ˞↓↑→↗↘'\u0329'ᵻ"
)
SYMBOLS = "_" + PUNCTUATION + " " + ascii_uppercase + ascii_lowercase + IPA
IDS = {symbol: index for index, symbol in enumerate(SYMBOLS)}
BLANK = 0


def to_tokens(phonemes: str) -> np.ndarray:
    """Symbol ids with a blank on each side of each: 2n + 1 tokens."""
    tokens = np.full(2 * len(phonemes) + 1, BLANK)
    tokens[1::2] = [IDS[symbol] for symbol in phonemes]
    return tokens
