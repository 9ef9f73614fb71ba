"""How a project says its names."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from affetto.errors import AffettoError
from affetto.text.phonemes import checked_sounds, to_phonemes

Said = tuple[str | None, str | None]  # other words, or IPA
APOSTROPHE = "['’ʼ]"  # editors replace the straight one in a text, or in the list


class Lexicon:
    """Each entry is a respelling, or IPA between slashes. Whole words match, in any letter case."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.entries: dict[str, Said] = {}
        for word, said in entries.items():
            if not (isinstance(word, str) and isinstance(said, str)):
                raise AffettoError(f"The pronunciation {word!r}: {said!r} must be two strings.")
            try:
                entry = _said(said.strip())
            except AffettoError as error:
                raise AffettoError(f"The pronunciation of '{word}': {error}") from error
            if self.entries.setdefault(_get_entry_key(word), entry) != entry:
                raise AffettoError(
                    f"'{word}' has two pronunciations. Words match in any letter case, so keep one."
                )
        names = sorted(filter(None, self.entries), key=len, reverse=True)
        choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in names)
        choices = choices.replace("'", APOSTROPHE)
        self._pattern = re.compile(rf"(?<!\w)({choices or '(?!)'})(?!\w)", re.IGNORECASE)

    def split(self, text: str) -> Iterator[tuple[str, str | None, str | None]]:
        for number, part in enumerate(self._pattern.split(unicodedata.normalize("NFC", text))):
            yield (
                part,
                *(
                    self.entries.get(_get_entry_key(part), (None, None))
                    if number % 2
                    else (None, None)
                ),
            )


def _get_entry_key(word: str) -> str:
    return re.sub(APOSTROPHE, "'", folded(word))


def _said(written: str) -> Said:
    if ipa := re.fullmatch(r"/(.*)/", written):
        return None, checked_sounds(ipa[1])
    to_phonemes(written)  # which refuses what cannot be spoken
    return written, None


def folded(word: str) -> str:
    return unicodedata.normalize("NFC", " ".join(word.split())).lower()
