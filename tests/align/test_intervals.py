"""From TextGrids to durations."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from affetto.align.intervals import durations_from
from affetto.align.phones import phones_of, plain_name
from affetto.align.textgrids import Interval, TextGrids, Timing, parse_textgrid
from affetto.audio.settings import MelSettings
from affetto.corpus.manifest import Utterance, read_left_out, read_manifest
from affetto.corpus.settings import CorpusSettings
from affetto.errors import AffettoError
from affetto.packs import Pack
from affetto.pipeline.steps import corpus, durations, features
from affetto.pipeline.workspace import ASSETS
from affetto.shards import Shard
from affetto.text.phonemes import to_phonemes
from affetto.text.symbols import to_tokens
from affetto.training.examples import load_examples
from tests.workspaces import run_step

FRAME_RATE = 22050 / 256
SENTENCES = (ASSETS / "free_sentences.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def lj(corpora, tmp_path_factory):
    home, source = tmp_path_factory.mktemp("lj"), corpora / "ljspeech"
    listed = run_step(
        corpus, home / "corpus", source=source, settings=CorpusSettings(name="ljspeech")
    )
    given = {"source": source, "corpus": listed, "mel": MelSettings(), "shard": Shard()}
    return run_step(features, home / "features", **given)


def from_textgrids(lj, textgrids, out, max_left_out=0):
    given = {"split": lj, "features": lj, "textgrids": textgrids, "mel": MelSettings()}
    return run_step(durations, out, **given, max_left_out=max_left_out)


def symbols_that_begin_words(phonemes, words):
    """Found with no help from the code under test. espeak joins a few words, as in `ɪnðə`."""
    pieces, found, position = phonemes.split(" "), [], 0
    for piece in pieces:
        size, best = len(piece.rstrip(",.;:")), []
        for count in (1, 2, 3):
            alone = "".join(
                "ə" if word == "a" else to_phonemes(word)[:-1] for word in words[:count]
            )
            plain = [sum(symbol not in "ˈˌː" for symbol in text) for text in (alone, piece[:size])]
            best.append((abs(plain[0] - plain[1]), count))
        count = min(best)[1]
        found.append((position, words[0], count))
        words, position = words[count:], position + len(piece) + 1
    assert not words
    return found


@pytest.mark.corpora
def test_ljspeech_durations_fill_each_clip_and_words_begin_within_a_frame(lj, corpora, tmp_path):
    found = Pack(from_textgrids(lj, corpora / "ljspeech", tmp_path / "out") / "durations")
    mels, checked = Pack(lj / "mels"), 0
    assert len(found) == 16
    for clip in read_manifest(lj):
        frames = found[clip.id]
        assert (len(frames), frames.sum()) == (len(to_tokens(clip.phonemes)), len(mels[clip.id]))
        path = corpora / f"ljspeech/TextGrid/{clip.id}.TextGrid"
        words = list(textgrid.openTextgrid(path, False).getTier("words").entries)
        edges, phonemes = np.cumsum([0, *frames]), clip.phonemes
        for symbol, _, count in symbols_that_begin_words(phonemes, [word.label for word in words]):
            joined, words = words[:count], words[count:]
            assert abs(edges[2 * symbol + 1] - joined[0].start * FRAME_RATE) <= 1, (clip.id, joined)
            for word in joined[1:]:
                assert np.abs(edges - word.start * FRAME_RATE).min() <= 1, (clip.id, word)
            if words and words[0].start - joined[-1].end > 0.02:  # a pause
                end = symbol + len(phonemes[symbol:].split(" ")[0].rstrip(",.;:"))
                assert abs(edges[2 * end + 1] - joined[-1].end * FRAME_RATE) <= 1, (clip.id, joined)
            checked += count
    assert checked > 250


@pytest.mark.corpora
def test_missing_damaged_and_misplaced_textgrids_are_listed_and_not_trained_on(
    lj, corpora, tmp_path
):
    grids = shutil.copytree(
        corpora / "ljspeech/TextGrid", tmp_path / "grids", copy_function=shutil.copyfile
    )
    (grids / "LJ001-0001.TextGrid").unlink()
    (grids / "LJ001-0002.TextGrid").write_text("<html>")
    shutil.copyfile(grids / "LJ001-0004.TextGrid", grids / "LJ001-0003.TextGrid")
    resaved = textgrid.openTextgrid(grids / "LJ001-0005.TextGrid", True)
    resaved.save(grids / "LJ001-0005.TextGrid", "short_textgrid", True)
    text = (grids / "LJ001-0006.TextGrid").read_text()
    (grids / "LJ001-0006.TextGrid").unlink()
    (grids / "lj001-0006.textgrid").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    with pytest.raises(AffettoError, match="3 of 16 clips are unusable"):
        from_textgrids(lj, grids, tmp_path / "strict", 0.05)
    out = from_textgrids(lj, grids, tmp_path / "out", 0.2)
    assert [loss.reason[:30] for loss in read_left_out(out)] == [
        "LJ001-0001: no TextGrid",
        "LJ001-0002: its TextGrid is no",
        "LJ001-0003: its TextGrid lasts",
    ]
    assert len(load_examples(read_manifest(lj), lj, {"lj": 0}, out)) == 13


@pytest.mark.corpora
def test_a_textgrid_of_other_words_is_refused(lj, corpora):
    clips, grids = read_manifest(lj), TextGrids(corpora / "ljspeech")
    for clip, other in zip(clips, clips[1:], strict=False):
        timing = grids.timing(clip)
        with pytest.raises(AffettoError, match="of other words"):
            durations_from(timing, other.phonemes, int(timing.seconds * FRAME_RATE), FRAME_RATE)


@given(st.sampled_from(SENTENCES), st.randoms(use_true_random=True))
def test_any_timing_gives_every_frame_to_one_token(text, random):
    phonemes, now, words, phones = to_phonemes(text), 0.0, [], []
    for phone in phones_of(phonemes):
        now += (
            random.choice([0, 0, 0, 0.01, 0.3]) if phone.begins_word or random.random() < 0.1 else 0
        )
        for _ in range(random.choices([0, 1, 2], [1, 30, 1])[0]):  # another dictionary's
            phones.append(Interval(now, now := now + random.uniform(0.01, 0.2), phone.name))
            words += phones[-1:] * phone.begins_word
    seconds = now + random.choice([0, 0.4])
    frames = int(seconds * FRAME_RATE)
    found = durations_from(Timing(seconds, words, phones), phonemes, frames, FRAME_RATE)
    assert (len(found), found.sum()) == (2 * len(phonemes) + 1, frames)
    assert found.min() >= 0


def test_each_token_has_its_part_of_a_phone_or_a_pause():
    phones = [Interval(0.1, 0.14, "HH"), Interval(0.14, 0.32, "AY1"), Interval(0.52, 0.58, "AH0")]
    found = durations_from(Timing(0.7, [], phones), "hˈaɪ, ə.", 70, 100)
    #                         _   h  _  ˈ  _  a  _  ɪ  _  ,  _     _  ə  _  .  _
    assert found.tolist() == [10, 2, 2, 3, 3, 3, 3, 3, 3, 5, 5, 5, 5, 3, 3, 6, 6]


def test_phones_are_the_dictionarys():
    said = " ".join(phone.name for phone in phones_of(to_phonemes("Church, judge; boy hurry now")))
    assert said == "CH ER1 CH JH AH1 JH B OY1 HH ER1 IY0 N AW1"
    assert [plain_name(label) for label in ("ah0", "tʰ", "aj", "j", "spn")] == [
        "AH",
        "T",
        "AY",
        "Y",
        "",
    ]


def test_speakers_who_share_file_names_get_their_own_textgrids(tmp_path):
    for speaker, seconds in (("bdl", 1), ("slt", 2)):
        grid = textgrid.Textgrid()
        grid.addTier(textgrid.IntervalTier(f"{speaker} - phones", [(0, seconds, "AH0")]))
        (tmp_path / speaker).mkdir()
        grid.save(tmp_path / speaker / "arctic_a0001.TextGrid", "long_textgrid", True)
    clip = Utterance("slt_arctic_a0001", "slt", "", "", "", "wav/arctic_a0001.wav")
    assert TextGrids(tmp_path).timing(clip).seconds == 2
    with pytest.raises(AffettoError, match="no tier called phones"):
        parse_textgrid((tmp_path / "slt/arctic_a0001.TextGrid").read_text().replace("phones", "x"))
