"""A text as passages, and each passage as the phrases that a backbone speaks one at a time."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from affetto.errors import AffettoError
from affetto.text.alignment import align_strings
from affetto.text.lexicon import Lexicon
from affetto.text.normalise import PAUSES
from affetto.text.phonemes import phrases, to_phonemes

# Seconds of silence.
PARAGRAPH, SENTENCE, CLAUSE = 0.8, 0.45, 0.15
STAND_IN = "banana"  # holds the place of a word whose sounds are given
# A passage is phrased whole before its first sound, so a long one stops where a sentence surely ends.
STRETCH = re.compile(r".{2000,}?\s[a-z]{4,}[.!?](?=\s+[A-Z][a-z])|.+", re.DOTALL)


class Piece(NamedTuple):
    """A stretch of text under one set of marks."""

    written: str
    marks: Mapping[str, Any] = {}  # what markup says of how to speak it
    alias: str | None = None  # words to say in its place
    sounds: str | None = None  # or IPA

    @property
    def spoken(self) -> str:
        return STAND_IN if self.sounds else self.written if self.alias is None else self.alias


class Passage(NamedTuple):
    pieces: Sequence[Piece]
    pause: float | None = None  # after it, if markup gives one
    ends: bool = True  # false where a break or another voice interrupts a sentence
    gap: float = PARAGRAPH

    @property
    def phonemes(self) -> str:
        """Refuses what cannot be spoken."""
        text = "".join(piece.spoken for piece in self.pieces)
        phonemes = to_phonemes(text)
        return phonemes if self.ends or re.match(r"\W*[.!?…]", text[::-1]) else phonemes[:-1] + ","


class Word(NamedTuple):
    written: str
    marks: Mapping[str, Any]
    start: int  # in the symbols of its phrase
    end: int


class Phrase(NamedTuple):
    phonemes: str
    words: list[Word]
    gap: float  # seconds after it, should anything follow


def plain_passages(text: str) -> list[Passage]:
    """Paragraphs. One with no words, such as a row of stars, is only a gap."""
    paragraphs = re.split(r"\n\s*\n|\u2029", re.sub(r"\r(?!\n)", "\n", text))
    passages = []
    for paragraph in [own for own in paragraphs if has_words(own)] or [text]:
        *earlier, last = STRETCH.findall(paragraph) or [paragraph]
        passages += [Passage([Piece(own)], gap=SENTENCE) for own in earlier]
        passages.append(Passage([Piece(last)]))
    return passages


def has_words(text: str) -> bool:
    return bool(re.search(rf"[^\s{PAUSES}*_\-–\"'“”‘’()\[\]]", text))


def with_lexicon(passage: Passage, lexicon: Lexicon) -> Passage:
    def parts(piece: Piece) -> Iterator[Piece]:
        if piece.alias is not None or piece.sounds:
            yield piece
        else:
            yield from (
                Piece(own, piece.marks, *said) for own, *said in lexicon.split(piece.written)
            )

    return passage._replace(pieces=[part for piece in passage.pieces for part in parts(piece)])


def phrased(passage: Passage, phonemes: str, opening: int | None = None) -> list[Phrase]:
    """`opening` is the most phonemes of the first phrase."""
    words = _words(passage.pieces)
    alone = [_alone("".join(piece.spoken for piece in word).strip()) for word in words]
    spans = _spans(phonemes, alone)
    parts, end = [], 0
    for index, word in enumerate(words):
        if any(piece.sounds for piece in word):
            alone[index] = "".join(map(_sounds, word))
            parts += [phonemes[end : spans[index][0]], alone[index]]
            end = spans[index][1]
    texts = phrases("".join(parts) + phonemes[end:], opening)
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    placed: list[list[Word]] = [[] for _ in texts]
    for word, (start, end) in zip(words, _spans(" ".join(texts), alone), strict=True):
        marks = next(piece.marks for piece in word if has_words(piece.spoken))
        first, last = (
            bisect_right(starts, offset, 1, len(texts)) - 1
            for offset in (start, max(start, end - 1))
        )
        written = " ".join("".join(piece.written for piece in word).split())
        for index in range(first, last + 1):  # a long number may span phrases
            ends = (
                min(max(offset - starts[index], 0), len(texts[index])) for offset in (start, end)
            )
            placed[index].append(Word(written if index == first else "", marks, *ends))
    gaps = [SENTENCE if text[-1] in ".!?…" else CLAUSE for text in texts[:-1]]
    gaps.append(passage.gap if passage.pause is None else passage.pause)
    return list(map(Phrase, texts, placed, gaps, strict=True))


def _words(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The pieces of each written word. Marks that stand alone join the word before them."""
    words: list[list[Piece]] = [[]]
    apart = False
    for piece in pieces:
        whole = piece.alias is not None or piece.sounds
        for part in (
            [piece]
            if whole
            else [piece._replace(written=w) for w in re.findall(r"\s+|[^\s—]+—*|—+", piece.written)]
        ):
            if apart and has_words(part.spoken) and any(has_words(p.spoken) for p in words[-1]):
                words.append([])
            words[-1].append(part)
            apart = not whole and (part.written[-1].isspace() or part.written[-1] == "—")
    return words


def _sounds(piece: Piece) -> str:
    """Of part of a word. espeak would read a lone 's as a letter."""
    possessive = re.match(r"['’]s\b", piece.spoken)
    return piece.sounds or ("z" if possessive else _alone(piece.spoken))


@lru_cache(20_000)
def _alone(word: str) -> str:
    try:
        return to_phonemes(word)[:-1]
    except AffettoError:  # such as a space
        return ""


def _spans(phonemes: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """Where each word lies, though espeak says it a little otherwise among its neighbours."""
    joined = " ".join(words) + " "
    knots = align_strings(joined, phonemes + " ")
    edges = np.interp(
        [*accumulate((len(word) + 1 for word in words), initial=0)], *np.array(knots).T
    )
    spans = []
    for start, end in pairwise([0, *edges.round().astype(int).tolist()[1:]]):
        own = phonemes[start:end]
        start += len(own) - len(own.lstrip(" " + PAUSES))
        spans.append((start, start + len(own.strip(" " + PAUSES))))
    return spans
