import re

import espeakng_loader
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affetto.corpus.manifest import sentence_key
from affetto.errors import AffettoError
from affetto.pipeline.workspace import ASSETS
from affetto.text.normalise import normalise
from affetto.text.phonemes import LONGEST_PHRASE, LONGEST_TEXT, phrases, to_phonemes
from affetto.text.symbols import to_tokens


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Fine (really) [yes].", "Fine, really, yes."),
        ("[[h@loU]]", "h at loU."),
        ("Siobhán’s “naïve” café — well…", "Siobhan's naive cafe— well…"),
        ("$1,234.50", "one thousand two hundred and thirty four dollars and fifty cents."),
        (
            "£1.01, €5m or $0.99",
            "one pound and one penny, five million euros or ninety nine cents.",
        ),
        ("2027-01-02", "January second, twenty twenty seven."),
        ("3/4/1999", "March fourth, nineteen ninety nine."),
        ("25.12.2005", "December twenty fifth, two thousand and five."),
        ("Jan. 5th, 1984", "January fifth, nineteen eighty four."),
        ("on 21 March", "on the twenty first of March."),
        ("at 3:05 p.m. He left at 7:00", "at three oh five P-M. He left at seven o'clock."),
        ("10 a.m. or 14:30", "ten A-M or fourteen thirty."),
        ("−5°C and 1 km", "minus five degrees Celsius and one kilometer."),
        ("2½ cups, 3/4 full, 50%", "two and a half cups, three quarters full, fifty percent."),
        ("the 1990s, pages 10–20", "the nineteen nineties, pages ten to twenty."),
        ("3.14, .5 and 007", "three point one four, point five and zero zero seven."),
        ("555-1234", "five five five, one two three four."),
        ("No. 5 came 22nd", "number five came twenty second."),
        ("Dr. Lee, Mrs Day & Co.", "doctor Lee, missus Day and company."),
        (
            "St. Paul is at 10 Elm St. Mr. Day is not",
            "saint Paul is at ten Elm street. mister Day is not.",
        ),
        ("e.g. the U.S., etc.", "for example the U-S, et cetera."),
        ("IT IS US", "It Is Us."),
        ("\ufeffA title\r\n\r\nand\ta\u00a0line", "A title. and a line."),
    ],
)
def test_text_is_read_as_a_person_would(written, spoken):
    assert normalise(written) == spoken


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("I am 😀 today", "'😀' .grinning face"),
        ("Hello 你好", "'你'"),
        ("a\x00b", "u.0000"),
        ("", "has no words"),
        (" ?! ", "has no words"),
        pytest.param("a " * LONGEST_TEXT, "over 2,000,000 characters", id="long"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_cannot_be_spoken_is_refused_by_name(text, named):
    with pytest.raises(AffettoError, match=named):
        to_phonemes(text)


def test_plain_sentences_get_the_phonemes_that_upstreams_phonemizer_call_gives(monkeypatch):
    monkeypatch.setenv("PHONEMIZER_ESPEAK_LIBRARY", espeakng_loader.get_library_path())
    monkeypatch.setenv("PHONEMIZER_ESPEAK_DATA_PATH", espeakng_loader.get_data_path())
    from phonemizer.backend import EspeakBackend

    upstream = EspeakBackend("en-us", preserve_punctuation=True, with_stress=True)
    for text in ["Not at this particular case, Tom, apologized Whittemore.", "Who? Me; it's mine!"]:
        assert to_phonemes(text) == upstream.phonemize([text.lower()], strip=True)[0]


@given(st.text(max_size=40) | st.text("0123456789 $.,:/-%stndapmM½", max_size=30))
def test_any_text_is_spoken_or_refused(text):
    try:
        phonemes = to_phonemes(text)
    except AffettoError:
        return
    assert not re.search(r"\d", normalise(text))
    assert len(to_tokens(phonemes)) == 2 * len(phonemes) + 1


@given(
    st.lists(
        st.tuples(st.from_regex("[a-z]{4,9}", fullmatch=True), st.sampled_from(' ()[]"*;—?')),
        min_size=1,
    )
)
def test_no_word_vanishes(parts):
    spoken = re.findall("[a-z]+", normalise("".join(word + gap for word, gap in parts)))
    assert spoken == [word for word, _ in parts]


@given(
    st.lists(
        st.sampled_from(["wˈɜːd", "ænd", "ðˈɛn,", "ˈɛnd.", "ə" * 200]), min_size=1, max_size=150
    )
)
def test_long_text_is_split_with_every_sound_kept(words):
    parts = phrases(" ".join(words))
    assert all(0 < len(part) <= LONGEST_PHRASE for part in parts)
    assert re.sub("[ ,]", "", "".join(parts)) == "".join(words).replace(",", "")


def test_a_long_sentence_is_split_at_its_comma():
    first, second = "wˈɜːd " * 9 + "ðˈɛn,", "wˈɜːd " * 20 + "ˈɛnd."
    assert phrases(f"{first} {second}") == [first, second]


def test_the_fifty_free_sentences_are_not_the_demos():
    free, demo = (
        {sentence_key(s) for s in (ASSETS / f"{n}_sentences.txt").read_text().splitlines()}
        for n in ("free", "demo")
    )
    assert len(free) == 50
    assert not free & demo


def test_a_long_text_with_no_punctuation_keeps_every_word():
    assert to_phonemes("green apple " * 2000).count("ˈæpəl") == 2000


def test_a_run_on_pauses_at_capitals_but_not_at_names_and_short_titles_stay():
    run_on = "she met the old guard at the gate " * 7 + "The door was shut She gave Philip a key"
    assert normalise(run_on).endswith("gate. The door was shut. She gave Philip a key.")
    assert normalise("the book is The Hobbit") == "the book is The Hobbit."


def test_a_run_on_in_lower_case_is_split_where_a_clause_starts():
    first = "the wind had been rising over the dark water since noon"
    second = (
        "she pulled the little boat far up the beach and tied it "
        "to an iron ring in the old sea wall below the chapel"
    )
    assert phrases(to_phonemes(f"{first} {second}")) == [
        to_phonemes(first)[:-1] + ",",
        to_phonemes(second),
    ]
