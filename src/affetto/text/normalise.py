"""Written English to the words and pauses that a reader would say."""

import re
import unicodedata

from anyascii import anyascii

from affetto.errors import AffettoError
from affetto.text.numbers import CURRENCIES, spell_numbers

TITLES = {
    "mr": "mister", "mrs": "missus", "ms": "miz", "dr": "doctor", "drs": "doctors", "st": "saint",
    "prof": "professor", "maj": "major", "gen": "general", "rev": "reverend", "lt": "lieutenant",
    "hon": "honorable", "sgt": "sergeant", "capt": "captain", "col": "colonel", "ft": "fort",
    "mt": "mount", "sen": "senator", "gov": "governor",
}  # fmt: skip
ABBREVIATIONS = {
    "St": "street", "Dr": "drive", "Ave": "avenue", "Rd": "road", "Co": "company", "Jr": "junior",
    "Sr": "senior", "Esq": "esquire", "Ltd": "limited", "Inc": "incorporated", "Dept": "department",
    "etc": "et cetera", "approx": "approximately",
}  # fmt: skip
PHRASES = {"e.g.": "for example", "i.e.": "that is", "vs.": "versus", "and/or": "and or"}
SIGNS = {
    "&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "#": "hash", "×": "times",
    "÷": "divided by", "±": "plus or minus", "°": "degrees", "¢": "cents", "/": "slash",
    "<": "less than", ">": "greater than", "§": "section",
    **{sign: names[1] for sign, names in CURRENCIES.items()},
}  # fmt: skip
PAUSES = ",;:—.…!?"  # weakest first
SILENT = "\"'*_`-"
BRACKETS = "()[]{}"
LONGEST_CLAUSE = 200  # characters; a longer stretch with no mark has lost its punctuation


def normalise(text: str) -> str:
    """Letters, apostrophes, hyphens and pause marks. Refuses symbols that have no reading."""
    text = re.sub(r"(?<=\w)[ \t]*\r?\n[ \t]*\r?\n", ". ", text)  # a heading or a paragraph ends
    text = _with_stops(" ".join(_plain_characters(text).split()))
    if text.isupper() and " " in text:
        text = text.title()  # espeak spells out capitals such as IT and US
    text = _expand_abbreviations(text)
    text = spell_numbers(re.sub(r"(?:#|\bNo\.) ?(?=\d)", "number ", text))
    text = re.sub(r"(?<=[a-z])\.(?=(?:com|org|net|edu|gov)\b)", " dot ", text)
    text = re.sub(f"[{re.escape(''.join(SIGNS))}]", lambda m: f" {SIGNS[m[0]]} ", text)
    return _tidy_pauses(text)


def _with_stops(text: str) -> str:
    """In a run-on, a capital starts a sentence if the text also has that word without one."""
    common = set(re.findall(r"\b[a-z]+\b", text))

    def stop(word: re.Match[str]) -> str:
        return "." * (word[1].lower() in common) + word[0]

    def stopped(run: re.Match[str]) -> str:
        if len(run[0]) <= LONGEST_CLAUSE:
            return run[0]
        return re.sub(r"(?<=\w) (A|[A-Z][a-z]+)\b", stop, run[0])

    return re.sub(f"[^{PAUSES}]+", stopped, text)


def _plain_characters(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text).replace("²", " squared").replace("³", " cubed")
    text = unicodedata.normalize("NFKC", re.sub("[™®´]", lambda m: "'" * (m[0] == "´"), text))
    plain = {character: _plain(character) for character in dict.fromkeys(text)}
    if refused := [character for character, reading in plain.items() if reading is None]:
        named = ", ".join(
            f"{c!r} ({unicodedata.name(c, f'U+{ord(c):04X}').lower()})" for c in refused[:8]
        )
        raise AffettoError(f"Cannot speak {named}. Remove it, or write it out in English words.")
    return text.translate(str.maketrans(plain))


def _plain(character: str) -> str | None:
    category = unicodedata.category(character)
    if character.isspace() or character in SIGNS or character in PAUSES:
        return character
    if category in ("Cf", "Mn") or character in "¡¿":  # invisible marks and stray accents
        return ""
    if character in "−⁄ʼ" or category in ("Pd", "Pi", "Pf", "Ps"):
        return {"«": '"', "»": '"'}.get(character) or anyascii(character)
    if character.isalpha() and unicodedata.name(character, "").startswith("LATIN"):
        return anyascii(character)
    return character if character in SILENT + BRACKETS + "0123456789" else None


def _expand_abbreviations(text: str) -> str:
    def stop(match: re.Match[str]) -> str:
        """An abbreviation's full stop may end the sentence too."""
        return "." if re.match(r" [A-Z]", match.string[match.end() : match.end() + 2]) else ""

    for written, spoken in PHRASES.items():
        text = re.sub(rf"(?i)\b{re.escape(written)}", f"{spoken} ", text)
    street = r"(\b\d+ (?:[A-Z][a-z]+ ){1,3})(St|Dr)\b\.?"
    text = re.sub(street, lambda m: m[1] + ABBREVIATIONS[m[2]] + stop(m), text)
    text = re.sub(r"(?i)\b(mrs?)\b\.?", lambda m: f"{TITLES[m[1].lower()]} ", text)
    titles = "|".join(title.capitalize() for title in TITLES)
    text = re.sub(rf"\b({titles})\b\.? ?(?=[A-Z])", lambda m: f"{TITLES[m[1].lower()]} ", text)
    text = re.sub(r"(?i)(?<![a-z] )\bdr\.", "doctor ", text)
    text = re.sub(
        rf"\b({'|'.join(ABBREVIATIONS)})\.", lambda m: ABBREVIATIONS[m[1]] + stop(m), text
    )
    text = re.sub(r"\b(?:[A-Z]\.){2,}", lambda m: m[0][:-1].replace(".", "-"), text)  # U.S.A.
    return re.sub(r"\b([B-HJ-Z])\. (?=[A-Z])", r"\1 ", text)  # initials


def _tidy_pauses(text: str) -> str:
    text = re.sub(r"-{2,}| - ", "—", re.sub(r"\.{3,}", "…", text))
    text = re.sub(f"[{re.escape(BRACKETS)}]", ",", text)
    text = re.sub(r"[\"*_`]|(?<![A-Za-z])['-]|['-](?![A-Za-z])", " ", text)
    text = (
        re.sub(
            f" ?[{PAUSES}][{PAUSES} ]*",
            lambda m: max(m[0].replace(" ", ""), key=PAUSES.index) + " ",
            " ".join(text.split()),
        )
        .strip(" ")
        .lstrip(PAUSES + " ")
    )
    return text if not text or text[-1] in ".…!?" else text.rstrip(PAUSES) + "."
