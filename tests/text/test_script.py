import pytest
from hypothesis import given
from hypothesis import strategies as st

from affetto.errors import AffettoError
from affetto.pipeline.workspace import ASSETS
from affetto.text.lexicon import Lexicon
from affetto.text.phonemes import phrases, to_phonemes
from affetto.text.script import Passage, Piece, phrased, plain_passages, with_lexicon
from affetto.text.ssml import parse_ssml
from affetto.voice.pronunciations import read_lexicon

SENTENCES = (ASSETS / "free_sentences.txt").read_text().splitlines()


def said(passages):
    """Each written word, with its sounds and its marks."""
    return [
        (word.written, phrase.phonemes[word.start : word.end], word.marks)
        for passage in passages
        if passage.pieces
        for phrase in phrased(passage, passage.phonemes)
        for word in phrase.words
    ]


def marked(text):
    return parse_ssml(f"<speak>{text}</speak>", lambda _: None)


@given(
    st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4),
    st.booleans(),
    st.sampled_from([None, 30]),
)
def test_every_word_has_its_own_sounds_in_order(sentences, bare, opening):
    text = " ".join(sentences)
    (passage,) = plain_passages(text := text.translate(dict.fromkeys(b".,?!" * bare)))
    own = phrased(passage, passage.phonemes, opening)
    assert [phrase.phonemes for phrase in own] == phrases(to_phonemes(text), opening)
    assert [word.written for phrase in own for word in phrase.words if word.written] == text.split()
    for phrase in own:
        sounds = [phrase.phonemes[word.start : word.end] for word in phrase.words]
        assert "".join(sounds).replace(" ", "") == phrase.phonemes.translate(
            dict.fromkeys(b" .,;:?!")
        )


def test_words_that_espeak_joins_or_that_grow_are_found():
    words = said(plain_passages("Dr. Lee paid $21 — in the end."))
    assert [word[:2] for word in words] == [
        ("Dr.", "dˈɑːktɚ"), ("Lee", "lˈiː"), ("paid", "pˈeɪd"), ("$21 —", "twˈɛnti wˈʌn dˈɑːlɚz"),
        ("in", "ɪn"), ("the", "ðɪ"), ("end.", "ˈɛnd"),
    ]  # fmt: skip


def test_marks_cover_their_words_within_one_phrase():
    passages = marked(
        'You <emotion name="sad" strength="0.5">came <prosody rate="50%">back</prosody></emotion>, Ann.'
    )
    assert [passage.phonemes for passage in passages] == [to_phonemes("You came back, Ann.")]
    assert [(m.get("emotion"), m.get("strength"), m.get("rate")) for *_, m in said(passages)] == [
        (None, None, None), ("sad", 0.5, None), ("sad", 0.5, 0.5), (None, None, None),
    ]  # fmt: skip


def test_a_substitute_or_a_pronunciation_keeps_the_written_word():
    text = '<sub alias="world wide web">W W W</sub> is '
    text += "<phoneme ph=\"ʃɪ'vɔ:n\">Siobhan</phoneme>'s &amp; mine."
    assert [word[:2] for word in said(marked(text))][:3] == [
        ("W W W", "wˈɜːld wˈaɪd wˈɛb"), ("is", "ɪz"), ("Siobhan's", "ʃɪˈvɔːnz"),
    ]  # fmt: skip


def test_breaks_sentences_paragraphs_and_voices_end_a_passage():
    passages = marked(
        '<break time="1s"/><p><s>One<break time="200ms"/><break time=".1s"/>two</s>'
        '<voice name="a">so</voice> far</p>'
    )
    assert [(p.pieces and p.phonemes[-1], p.pause and round(p.pause, 3), p.gap) for p in passages[1:]] == [
        (",", 0.3, 0.15), (".", None, 0.45), (",", None, 0.3), (".", None, 0.8),
    ]  # fmt: skip
    assert (passages[0].pieces, passages[0].pause) == ([], 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<speak>\n  Hi <audio src='x'/></speak>", "Line 2, column 6 .*Unknown element 'audio'"),
        ("<speak>\n\n<s>Hi</speak>", "Line 3, column 8 .*mismatched tag"),
        ("<speak>Tom & Ann</speak>", "Line 1, column 13 .*&amp;"),
        ("Hi", "Line 1, column 1 .*<speak>"),
        ("<s>Hi</s>", "column 1 .*outside <speak>"),
        (
            "<speak><prosody pitch='high'>Hi</prosody></speak>",
            "column 8 .*takes rate, and not pitch",
        ),
        ("<speak><emotion>Hi</emotion></speak>", "column 8 .*needs name"),
        ("<speak><break time='2h'/></speak>", "column 8 .*500ms"),
        ("<speak><break>Hi</break></speak>", "column 15 .*holds no text"),
        ("<speak><phoneme ph='HH AY1'>Hi</phoneme></speak>", "column 8 .*not an IPA sound"),
        ("<speak xml:lang='fr'>Salut</speak>", "column 1 .*Only English"),
        ('<!DOCTYPE speak [<!ENTITY a "Hi">]><speak>&a;</speak>', "Line 1, .*DOCTYPE"),
        ('<!DOCTYPE speak SYSTEM "words.dtd"><speak>Hi</speak>', "Line 1, .*DOCTYPE"),
        ("<speak>&a;</speak>", "column 8 .*undefined entity"),
    ],
)
def test_bad_markup_is_refused_with_its_place(text, message):
    with pytest.raises(AffettoError, match=message):
        parse_ssml(text, lambda _: None)


def test_plain_text_is_never_markup():
    assert said(plain_passages("<break/>"))[0][1].startswith(to_phonemes("less than")[:4])


def test_a_pronunciation_list_fixes_whole_names_in_any_script(tmp_path):
    (tmp_path / "names.csv").write_text("Word;Say\nNGUYEN;win\nМоя Ли;/mˈɔɪə/\n", "utf-16")
    lexicon = read_lexicon(tmp_path / "names.csv")
    (passage,) = plain_passages("Nguyen met моя  Ли, not Nguyens.")
    sounds = [word[1] for word in said([with_lexicon(passage, lexicon)])]
    assert (sounds[0], sounds[2]) == ("wˈɪn", "mˈɔɪə")
    assert "wˈɪn" not in sounds[-1]
    with pytest.raises(AffettoError, match="pronunciation of 'a'.*Cannot speak"):
        Lexicon({"a": "你"})


def test_a_long_paragraph_is_phrased_in_parts_as_it_would_be_whole():
    def spoken(passages):
        own = [phrase for passage in passages for phrase in phrased(passage, passage.phonemes)]
        return [(phonemes, gap, [word.written for word in words]) for phonemes, words, gap in own]

    text = " ".join(f"{sentence} Ask Mrs. Lee, of the U.S. Navy." for sentence in SENTENCES * 2)
    assert len(passages := plain_passages(text)) > 2
    assert spoken(passages) == spoken([Passage([Piece(text)])])
