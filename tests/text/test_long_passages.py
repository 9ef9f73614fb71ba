"""Phrasing one long passage takes linear work, and keeps each word with its sounds."""

import random

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from affetto.pipeline.workspace import ASSETS
from affetto.text.lexicon import Lexicon
from affetto.text.script import phrased, plain_passages, with_lexicon
from affetto.text.ssml import parse_ssml

SENTENCES = (ASSETS / "demo_sentences.txt").read_text().splitlines()


def generate_text(length):
    generator = random.Random(0)
    text = ""
    while len(text) < length:
        text += generator.choice(SENTENCES) + " "
    return text


def parse_one_speak_element(text):
    return parse_ssml(f"<speak>{text}</speak>", lambda _: None)[0]


def parse_lower_case_paragraph(text):
    return plain_passages(text.lower())[0]


@pytest.mark.parametrize("parse", [parse_one_speak_element, parse_lower_case_paragraph])
def test_work_to_phrase_a_passage_is_linear_in_its_length(parse, monkeypatch):
    opcodes = Levenshtein.opcodes
    searchsorted = np.searchsorted
    counts = {}

    def count_cells(source, target, **options):
        counts["edit distance cells"] += len(source) * len(target)
        return opcodes(source, target, **options)

    def count_elements(values, *arguments):
        counts["converted list elements"] += len(values)
        return searchsorted(values, *arguments)

    monkeypatch.setattr(Levenshtein, "opcodes", count_cells)
    monkeypatch.setattr(np, "searchsorted", count_elements)
    results = []
    for length in (20_000, 60_000):
        counts.update({"edit distance cells": 0, "converted list elements": 0})
        passage = parse(generate_text(length))
        phrased(passage, passage.phonemes)
        results.append(dict(counts))
    assert all(results[1][name] <= 4 * results[0][name] for name in counts), results


@pytest.mark.parametrize(
    "text",
    [generate_text(30_000), "I saw a cat in a box. " * 600 + "Strong brown horses ran. " * 600],
    ids=["varied", "repetitive"],
)
def test_each_word_stays_in_its_sentence(text):
    passage = parse_one_speak_element(text)
    phrases = phrased(passage, passage.phonemes)
    assert [word.written for phrase in phrases for word in phrase.words] == text.split()
    assert all(phrase.words[-1].written[-1] in ".!?" for phrase in phrases)


def test_alignment_recovers_after_a_long_stretch_with_no_match():
    text = generate_text(8000)
    passage = parse_one_speak_element("a " * 1000 + text)  # a lone "a" is stressed; these are not
    phrases = phrased(passage, passage.phonemes)
    assert all(phrase.words[-1].written[-1] in ".!?" for phrase in phrases[-100:])


@pytest.mark.parametrize("separator", ["\r\r", "\r\n\r\n", "\u2029"])
def test_paragraphs_end_at_any_kind_of_blank_line(separator):
    assert len(plain_passages(f"One\r\nline.{separator}Two.")) == 2


@pytest.mark.parametrize(("listed", "written"), [("O'Dea", "O’Dea"), ("O’Dea", "O'Dea")])
def test_pronunciation_matches_either_apostrophe(listed, written):
    passage = with_lexicon(plain_passages(f"Ask {written}.")[0], Lexicon({listed: "oh day"}))
    assert passage.phonemes == plain_passages("Ask oh day.")[0].phonemes
