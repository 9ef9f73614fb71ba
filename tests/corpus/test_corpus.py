import shutil
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affetto.audio.pitch import pitch_track
from affetto.audio.settings import MelSettings
from affetto.corpus import arctic, tess
from affetto.corpus.manifest import Utterance, read_left_out, read_manifest, sentence_key
from affetto.corpus.piper import Piper
from affetto.corpus.settings import CorpusSettings, RenderSettings, SplitSettings
from affetto.corpus.simulate import MANNERS, impose
from affetto.corpus.splits import references, split_by_lists, split_clips, within_minutes
from affetto.errors import AffettoError
from affetto.pipeline.steps import corpus, features, split
from affetto.pipeline.workspace import ASSETS
from affetto.shards import Shard
from tests.corpora import write_clip
from tests.workspaces import run_step


def read(tmp_path, name, **settings):
    settings = CorpusSettings(name=name, **settings)
    return run_step(corpus, tmp_path / "corpus", source=tmp_path / "raw", settings=settings)


def decode(tmp_path, listed, shard=Shard()):  # noqa: B008
    out = tmp_path / shard.under("features")
    run_step(features, out, source=tmp_path / "raw", corpus=listed, mel=MelSettings(), shard=shard)
    return tmp_path / "features"


@pytest.mark.corpora
def test_the_real_corpora_are_read_whole_and_hold_no_free_sentence(corpora):
    emotional, neutral = list(tess.read(corpora / "tess")), list(arctic.read(corpora / "arctic"))
    emotions = ["angry", "happy", "neutral", "sad", "surprise"]
    assert Counter((c.speaker, c.emotion) for c in emotional) == {
        (s, e): 200 for s in ("OAF", "YAF") for e in emotions
    }
    assert Counter(clip.speaker for clip in neutral) == {"bdl": 1132, "slt": 1132}
    free = set(map(sentence_key, (ASSETS / "free_sentences.txt").read_text().splitlines()))
    assert not free & {sentence_key(clip.text) for clip in neutral}


def test_tess_as_it_is_distributed(tmp_path):
    raw = tmp_path / "raw"
    for name in (
        "OAF_neutral/OA_bite_neutral.wav",
        "YAF_pleasant_surprised/YAF_Back_PS.WAV",
        "OAF_Fear/OAF_dog_fear.wav",
    ):
        write_clip(raw / name)
    shutil.copytree(raw, raw / "a second copy")
    (raw / "._OAF_dog_sad.wav").write_text("macOS metadata")
    folder = read(tmp_path, "tess", emotions=["neutral", "surprise"])
    assert [clip[:4] for clip in read_manifest(folder)] == [
        ("OAF_bite_neutral", "OAF", "neutral", "Say the word bite."),
        ("YAF_back_ps", "YAF", "surprise", "Say the word back."),
    ]
    assert not read_left_out(folder)


def write_arctic(tmp_path, encoding="utf-8"):
    home = tmp_path / "raw/cmu_us_slt_arctic"
    prompts = {
        "good": "A café, at last.",
        "brief": "word " * 20,
        "emoji": "Hi 😀",
        "silent": "Hi.",
        "broken": "Hi.",
        "gone": "Hi.",
    }
    for name, clip in {
        "good": (),
        "brief": (0.2,),
        "emoji": (),
        "silent": (2, 0),
        "stray": (),
    }.items():
        write_clip(home / f"wav/{name}.wav", *clip)
    (home / "wav/broken.wav").write_text("not audio")
    (home / "etc").mkdir()
    (home / "etc/txt.done.data").write_text(
        "".join(f'( {n} "{t}" )\r\n\r\n' for n, t in prompts.items()), encoding
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_unusable_clip_is_left_out_with_its_reason(tmp_path, encoding):
    write_arctic(tmp_path, encoding)
    decoded = read(tmp_path, "arctic", max_left_out=1)
    usable = decode(tmp_path, decoded)
    assert [(clip.id, clip.text) for clip in read_manifest(usable)] == [
        ("slt_good", "A café, at last.")
    ]
    reasons = {
        loss.file.split("/")[-1]: loss.reason
        for f in (decoded, usable)
        for loss in read_left_out(f)
    }
    expected = {
        "stray.wav": "no prompt", "gone": "no audio", "broken.wav": "unreadable", "silent.wav": "silent",
        "brief.wav": "slt_brief: too short for its text", "emoji.wav": "grinning face",
    }  # fmt: skip
    assert reasons.keys() == expected.keys()
    assert all(expected[file] in reason for file, reason in reasons.items())


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("arctic", {}, "2 of 7 clips are unusable"),
        ("arctic", {"speakers": ["stl"]}, "Did you mean 'slt'"),
        ("tess", {}, "holds no clips of the corpus 'tess'"),
    ],
)
def test_a_corpus_that_cannot_be_used_stops_the_run(tmp_path, name, settings, message):
    write_arctic(tmp_path)
    with pytest.raises(AffettoError, match=message):
        read(tmp_path, name, **settings)


def test_losses_are_counted_over_all_shards(tmp_path):
    write_arctic(tmp_path)
    listed = read(tmp_path, "arctic", max_left_out=1)
    for number in range(3):
        usable = decode(tmp_path, listed, Shard(number, 3))
    given = {"corpus": listed, "features": usable, "sizes": None}
    assert (
        len(read_manifest(run_step(split, tmp_path / "kept", **given, lists={}, max_left_out=0.9)))
        == 1
    )
    with pytest.raises(AffettoError, match="6 of 7 clips are unusable"):
        run_step(split, tmp_path / "stopped", **given, lists={}, max_left_out=0.8)


def test_a_split_by_utterance_counts_the_emotional_ones():
    clips = [
        Utterance(f"{emotion}{n}", "s", emotion, f"Text {n}.", str(n), "")
        for emotion in ("neutral", "sad", "happy")
        for n in range(50)
    ]
    parts = split_clips(clips, SplitSettings(by="utterance", test=20, validation=8, judge=0))
    counts = Counter((clip.split, clip.emotion == "neutral") for clip in parts)
    assert (counts["test", False], counts["validation", False]) == (20, 8)
    assert counts["validation", True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lists_name_a_splits_clips_by_id_or_by_file(tmp_path, encoding):
    clips = [Utterance(f"LJ1-{n}", "lj", "neutral", "Hi.", "hi", f"LJ1-{n}.wav") for n in range(6)]

    def parts(**texts):
        for part, text in texts.items():
            (tmp_path / part).write_text(text, encoding)
        lists = {part: tmp_path / part for part in texts}
        return [c.split for c in split_by_lists(clips[:5], [clips[5].left_out("silent")], lists)]

    assert parts(test="DUMMY/LJ1-1.wav|Hi.\r\n\r\nlj1-3\tHi.\nLJ1-5", validation="wavs\\LJ1-0.WAV") == [
        "validation", "test", "train", "test", "train",
    ]  # fmt: skip
    with pytest.raises(AffettoError, match="test list names 'LJ9-9', which is no clip"):
        parts(test="LJ9-9")
    with pytest.raises(AffettoError, match="in both the test and the validation list"):
        parts(test="LJ1-1", validation="LJ1-1.wav")


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=30), st.integers(0, 9))
def test_no_sentence_is_in_two_splits_by_number_or_by_wording(takes, seed):
    takes += [(number, number) for number in range(50, 56)]
    clips = [
        Utterance(str(i), "s", "sad", f"Text {t}{'!.'[i % 2]}", str(n), "")
        for i, (n, t) in enumerate(takes)
    ]
    parts = split_clips(clips, SplitSettings(test=2, validation=1, judge=1, seed=seed))
    for side in (0, 1):
        assert len({(take[side], c.split) for take, c in zip(takes, parts, strict=True)}) == len(
            {t[side] for t in takes}
        )
    assert len({clip.sentence for clip in parts if clip.split == "test"}) == 2


def test_simulated_emotions_move_pitch_and_tempo_as_stated_and_vary(voice):
    speech, random = voice.say("We were away a year ago.", "slt"), np.random.default_rng(0)
    for emotion, manner in MANNERS.items():
        takes = [impose(speech, emotion, random) for _ in range(5)]
        pitch = [np.nanmedian(pitch_track(take)[1]) for take in (speech, *takes)]
        assert np.mean(12 * np.log2(pitch[1:] / pitch[0])) == pytest.approx(manner.shift, abs=1.3)
        assert np.mean([take.seconds for take in takes]) / speech.seconds == pytest.approx(
            manner.length, abs=0.05
        )
        assert len({take.seconds for take in takes}) > 1


def test_piper_is_given_the_accent_that_it_was_trained_on():
    piper = Piper(RenderSettings(), 1)
    piper.session = Mock(wraps=piper.session)
    assert piper("The black cat.").seconds > 0.5
    symbols = {ids[0]: symbol for symbol, ids in piper.config["phoneme_id_map"].items()}
    given = "".join(symbols[number] for number in piper.session.run.call_args.args[1]["input"][0])
    assert given.replace("_", "") == "^ðə blˈak kˈat.$"  # American phonemes would have æ


def parallel_corpus(sentences):
    return [
        Utterance(f"{speaker}{emotion}{n}", speaker, emotion, f"text {n}", str(n), "", 1 + n % 3)
        for speaker in "ab"
        for emotion in ("neutral", "sad")
        for n in range(sentences)
    ]


@given(st.integers(8, 30), st.integers(6, 90), st.integers(0, 99))
def test_a_speaker_trains_on_whole_sentences_within_the_minutes(sentences, seconds, seed):
    whole = split_clips(parallel_corpus(sentences), SplitSettings(test=2, judge=0, seed=seed))
    clips = within_minutes(whole, (seconds + 0.5) / 60, seed)
    assert {(a.split, b.split) for a, b in zip(whole, clips, strict=True) if a != b} <= {
        ("train", "unused")
    }
    assert len({(clip.sentence, clip.split) for clip in clips}) == sentences
    trained = sum(clip.seconds for clip in clips if (clip.speaker, clip.split) == ("a", "train"))
    assert trained <= seconds
    assert trained > seconds - 6 or clips == whole


def test_each_test_clip_has_an_unseen_reference_of_its_speaker_and_emotion():
    clips = split_clips(parallel_corpus(10), SplitSettings(test=2, judge=0, reference=2))
    named, paired = {clip.id: clip for clip in clips}, references(clips)
    assert len(paired) == len(set(paired.values())) == 8
    for test, reference in paired.items():
        assert (named[test].split, named[reference].split) == ("test", "reference")
        assert named[test][1:3] == named[reference][1:3]
    with pytest.raises(AffettoError, match="No reference sentence has b speaking as sad"):
        references(
            [c for c in clips if (c.split, c.speaker, c.emotion) != ("reference", "b", "sad")]
        )
