"""A subset of SSML, with an `emotion` element."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from xml.parsers import expat

from affetto.errors import AffettoError, unknown
from affetto.text.phonemes import checked_sounds
from affetto.text.script import CLAUSE, PARAGRAPH, SENTENCE, Passage, Piece, has_words

# Each element's required attributes, then its optional ones.
ELEMENTS = {
    "speak": ([], ["version", "xmlns", "xml:lang", "xmlns:xsi", "xsi:schemaLocation"]),
    "p": ([], []),
    "s": ([], []),
    "break": ([], ["time", "strength"]),
    "prosody": (["rate"], []),
    "phoneme": (["ph"], ["alphabet"]),
    "sub": (["alias"], []),
    "voice": (["name"], []),
    "emotion": (["name"], ["strength", "intensity"]),
}
RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1, "default": 1, "fast": 1.25, "x-fast": 1.6}
BREAKS = {
    "none": 0,
    "x-weak": 0.05,
    "weak": CLAUSE,
    "medium": 0.3,
    "strong": SENTENCE,
    "x-strong": PARAGRAPH,
}
LONGEST_BREAK = 60  # seconds
MAX_PAUSE_SECONDS = 3600  # of consecutive breaks together
NUMBER = r"(\d+\.?\d*|\.\d+)"
Marks = Mapping[str, Any]


def parse_ssml(text: str, check: Callable[[Marks], object]) -> list[Passage]:
    """`check` refuses marks that the voice cannot follow. A first passage with no pieces is a break."""
    parser, reader = expat.ParserCreate(), _Reader(check)
    parser.CharacterDataHandler = _located(parser, reader.text)
    parser.StartElementHandler = _located(parser, reader.start)
    parser.EndElementHandler = _located(parser, reader.end)
    parser.StartDoctypeDeclHandler = parser.ProcessingInstructionHandler = _located(parser, _refuse)
    try:
        parser.Parse(text, True)
    except UnicodeEncodeError as error:
        raise AffettoError(
            f"The markup has a byte that is not valid text at offset {error.start}. Save it as UTF-8."
        ) from error
    except expat.ExpatError as error:
        raise AffettoError(
            f"Line {error.lineno}, column {error.offset + 1} of the markup: {expat.ErrorString(error.code)}. "
            "Put it all in <speak>, close each element, and write & as &amp; and < as &lt;."
        ) from error
    return reader.passages


def _located(parser: Any, handler: Callable[..., None]) -> Callable[..., None]:
    def handle(*given: Any) -> None:
        try:
            handler(*given)
        except AffettoError as error:
            place = f"Line {parser.CurrentLineNumber}, column {parser.CurrentColumnNumber + 1}"
            raise AffettoError(f"{place} of the markup: {error}") from error

    return handle


def _refuse(*_: object) -> None:
    raise AffettoError("A DOCTYPE, an entity or a processing instruction is never read. Remove it.")


class _Reader:
    def __init__(self, check: Callable[[Marks], object]) -> None:
        self.check, self.passages, self.pieces = check, list[Passage](), list[Piece]()
        self.open: list[tuple[str, Marks]] = [("", {})]
        self._text_parts: list[str] = []  # expat reports a text line by line

    def text(self, text: str) -> None:
        if self.open[-1][0] == "break" and text.strip():
            raise AffettoError("A break holds no text. Write it as <break/>.")
        self._text_parts.append(text)

    def _flush_text(self) -> None:
        """Add the text since the last tag to `pieces`."""
        if not self._text_parts:
            return
        text = "".join(self._text_parts)
        self._text_parts.clear()
        marks = self.open[-1][1]
        last = self.pieces[-1] if self.pieces else None
        if last and last.marks is marks:
            self.pieces[-1] = last._replace(written=last.written + text)
        else:
            self.pieces.append(Piece(text, marks))

    def start(self, name: str, given: dict[str, str]) -> None:
        self._flush_text()
        parent, marks = self.open[-1]
        if name not in ELEMENTS:
            raise unknown("element", name, ELEMENTS)
        if (name == "speak") != (not parent) or parent in ("break", "phoneme", "sub"):
            raise AffettoError(
                f"<{name}> cannot stand {f'in <{parent}>' if parent else 'outside <speak>'}."
            )
        required, optional = ELEMENTS[name]
        for attribute in [own for own in given if own not in required + optional]:
            raise AffettoError(
                f"<{name}> takes {', '.join(required + optional) or 'no attribute'}, and not {attribute}."
            )
        for attribute in [own for own in required if not given.get(own, "").strip()]:
            raise AffettoError(f"<{name}> needs {attribute}.")
        if (
            not given.get("xml:lang", "en").lower().startswith("en")
            or given.get("alphabet", "ipa") != "ipa"
        ):
            raise AffettoError("Only English is spoken, and the only alphabet is ipa.")
        self._close(name, _seconds(given) if name == "break" else None)
        self.check(marks := {**marks, **_marks(name, given, marks)})
        self.open.append((name, marks))
        if name in ("phoneme", "sub"):
            sounds = checked_sounds(given["ph"]) if name == "phoneme" else None
            self.pieces.append(Piece("", marks, given.get("alias"), sounds))

    def end(self, name: str) -> None:
        self._flush_text()
        self.open.pop()
        self._close(name, None)

    def _close(self, element: str, pause: float | None) -> None:
        """End the passage so far, if this element's edge does."""
        if not (
            gap := {
                "speak": PARAGRAPH,
                "p": PARAGRAPH,
                "s": SENTENCE,
                "voice": 0.3,
                "break": CLAUSE,
            }.get(element)
        ):
            return
        if any(has_words(piece.spoken) for piece in self.pieces):
            self.passages.append(Passage(self.pieces, None, False, gap))
        elif pause is not None and not self.passages:
            self.passages.append(Passage([]))
        self.pieces = []
        if self.passages and (pause is not None or element != "break"):
            last = self.passages[-1]
            self.passages[-1] = last._replace(
                pause=last.pause if pause is None else (last.pause or 0) + pause,
                ends=last.ends or gap >= SENTENCE,
                gap=max(gap, last.gap),
            )
            if (self.passages[-1].pause or 0) > MAX_PAUSE_SECONDS:
                raise AffettoError(
                    f"Consecutive breaks add up to more than {MAX_PAUSE_SECONDS}s. Remove some."
                )


def _marks(name: str, given: Mapping[str, str], outer: Marks) -> Marks:
    match name:
        case "voice":
            return {"speaker": given["name"]}
        case "prosody":
            return {"rate": outer.get("rate", 1) * _rate(given["rate"].strip())}
        case "emotion":
            dial = {
                own: _number(given[own]) if own in given else None
                for own in ("strength", "intensity")
            }
            return {"emotion": given["name"], "reference": None, **dial}
    return {}


def _number(written: str) -> float:
    if not re.fullmatch(NUMBER, written.strip()):
        raise AffettoError(f"'{written}' is not a number such as 0.5.")
    return float(written)


def _rate(written: str) -> float:
    if found := re.fullmatch(rf"([+-]?){NUMBER}%", written):
        return bool(found[1]) + float(written[:-1]) / 100
    if written not in RATES and not re.fullmatch(NUMBER, written):
        raise AffettoError(
            f"The rate '{written}' is not a percentage, nor one of {', '.join(RATES)}."
        )
    return RATES.get(written) or float(written)


def _seconds(given: Mapping[str, str]) -> float:
    if (strength := given.get("strength", "medium")) not in BREAKS:
        raise unknown("break strength", strength, BREAKS)
    if "time" not in given:
        return BREAKS[strength]
    found = re.fullmatch(rf"{NUMBER} ?(m?)s", given["time"].strip())
    if not found or (seconds := float(found[1]) / (1000 if found[2] else 1)) > LONGEST_BREAK:
        raise AffettoError(f"Give a break's time as 500ms or 1.5s, up to {LONGEST_BREAK}s.")
    return seconds
