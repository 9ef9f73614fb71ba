"""Emotion by the word, blends, intensity, long text and tables."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import affetto
from affetto import AffettoError, Ssml
from affetto.audio.waveform import active_level, read_audio
from affetto.cli.main import app
from affetto.emotion.reader import Reader
from affetto.emotion.settings import EmbedderSettings
from affetto.pipeline.steps.calibrate import broken
from affetto.scoring.settings import CalibrationSettings
from affetto.voice.calibration import Calibration, Ear, Range, Step
from affetto.voice.dialogue import DialogueTable
from affetto.voice.joining import Joiner, Timed
from affetto.voice.manner import Manner
from affetto.voice.speaker import Cue
from affetto.voice.timings import write_timings
from tests.models import write_kokoro_voice
from tests.scoring.test_distortion import buzz

TABLE = "text,speaker,emotion,strength,File name\nHi.,slt,sad,0.5,act1/hi\nGo!,,,,go.ogg\n"


@pytest.fixture(params=["matcha", "kokoro"])
def either(request, voice, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return (
        voice if request.param == "matcha" else affetto.load(write_kokoro_voice(tmp_path, "dtrf"))
    )


def same(a, b):
    return np.array_equal(a.audio, b.audio)


def step(strength, emotion, wer=0.0, likeness=1.0):
    return Step(strength=strength, emotion=emotion, wer=wer, speaker_similarity=likeness)


def test_markup_over_a_whole_text_is_the_same_as_the_options(either):
    text = '<speak><voice name="slt"><emotion name="sad" strength="0.5">'
    text += '<prosody rate="2">Go home.</prosody></emotion></voice></speak>'
    assert same(either.say(Ssml(text)), either.say("Go home.", "slt", "sad", 0.5, 2))


def test_a_change_within_a_sentence_is_one_utterance_and_leaves_earlier_words_their_time(either):
    text = "<speak>We took the long way "
    text += '<emotion name="sad"><prosody rate="50%">home</prosody></emotion>.</speak>'
    (changed,), plain = (
        either.stream(Ssml(text), prompt=False),
        either.say("We took the long way home."),
    )
    assert changed.words[:3] == plain.words[:3]
    assert changed.words[-1].end - changed.words[-1].start > 1.4 * (
        plain.words[-1].end - plain.words[-1].start
    )
    assert (
        either.say_many([Ssml(text), "Hi there, all of you."], emotion=["neutral", "happy"])[
            0
        ].words
        == changed.words
    )


def test_the_dial_glides_between_words(either):
    manners = {0: Manner("slt"), 12: Manner("slt", (("sad", 1),), 1.5)}
    control = either.backend.dial(Cue("wi wˈɛnt ðɛn bˈæk hˈoʊm.", manners, None))
    strengths = control.strength.flatten()
    assert (strengths[0], strengths[-1]) == pytest.approx((0, 1.5))
    assert 0 <= strengths.diff().min() <= strengths.diff().max() < 0.5
    assert control.direction[0, -1].numpy() == pytest.approx(
        either.backend.directions["sad"], abs=1e-6
    )


def test_a_blend_is_the_weighted_mean_of_its_emotions(either):
    control = either.backend.dial(
        Cue("hˈaɪ.", {0: either.request("Hi.", emotion="Happy:7, sad:3").manner({})}, None)
    )
    happy, sad = either.backend.directions.values()
    assert control.direction.flatten().numpy() == pytest.approx(0.7 * happy + 0.3 * sad, abs=1e-6)
    assert same(
        either.say("Hi.", emotion={"sad": 1, "neutral": 1}), either.say("Hi.", None, "sad", 0.5)
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Hi.", {"emotion": "happy:lots"}, "as in happy:0.7"),
        ("Hi.", {"emotion": "happy:-1,sad:2"}, "as in happy:0.7"),
        ("Hi.", {"intensity": 0.5}, "no calibrated intensity"),
        ("Hi.", {"intensity": 0.5, "strength": 1}, "not both"),
        (
            Ssml("<speak>\n<emotion name='sda'>Hi</emotion></speak>"),
            {},
            "Line 2, column 1 .*mean 'sad'",
        ),
        (Ssml("<speak><break/></speak>"), {}, "no words"),
        ("Fine.\n\nAnd 你好, Мир.", {}, "'你' .cjk unified ideograph-4f60.*'М' .cyrillic capital"),
    ],
)
def test_a_stream_refuses_bad_input_before_it_starts(voice, text, options, message):
    with pytest.raises(AffettoError, match=message):
        voice.stream(text, **options)


def test_a_stream_is_the_whole_speech_and_leaves_torch_as_it_was(either):
    text, chunks = "Come in. Sit down!\n\nWell?", []
    for chunk in either.stream(text):
        chunks.append(chunk)
        assert not torch.is_inference_mode_enabled()
    whole = either.say(text)
    assert np.concatenate(chunks) == pytest.approx(whole.audio, abs=0.02)
    assert [[word.word for word in chunk.words] for chunk in chunks] == [
        ["Come", "in."],
        ["Sit", "down!"],
        ["Well?"],
    ]
    times = [time for word in whole.words for time in word[1:]]
    assert times == sorted(times)
    assert times[-1] <= whole.seconds


def test_phrases_are_joined_at_a_steady_level_with_the_gap_asked_for():
    joiner, sound = Joiner(16000), np.pad(buzz(120).audio, 8000)
    first, second = (
        joiner.add(gain * sound, [Timed("a", 0.5, 0.9)], "", gap)
        for gain, gap in ((1, 0.45), (0.5, None))
    )
    assert second.words[0].start - first.words[0].end == pytest.approx(0.45, abs=0.01)
    assert np.flatnonzero(np.concatenate([first, second]) != 0)[6400] / 16000 == pytest.approx(
        1.35, abs=0.01
    )
    assert active_level(first) - active_level(second) == pytest.approx(3, abs=0.1)


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=5), st.floats(0, 1))
def test_intensity_is_even_in_how_much_emotion_is_heard(growth, intensity):
    heard = np.cumsum([0.2, *growth])
    steps = [step(0.25 * n, own) for n, own in enumerate([*heard, 0])]
    strength = Calibration(
        ranges={"sad": Range(steps=steps, usable=len(heard), limit="")}
    ).strength("sad", intensity)
    assert np.interp(strength, 0.25 * np.arange(len(heard)), heard) == pytest.approx(
        0.2 + intensity * sum(growth)
    )


@pytest.mark.parametrize(
    ("last", "limit"),
    [
        (step(1, 0.9, 0.2), ""),
        (step(1, 0.9, 0.3), "words"),
        (step(1, 0.9, 0, 0.6), "speaker"),
        (step(1, 0.4), "growing"),
    ],
)
def test_a_range_ends_where_words_or_identity_go_or_growth_stops(last, limit):
    found = broken([step(0, 0, 0.1), step(0.5, 0.5), last], CalibrationSettings(), 100)
    assert (limit in found, bool(found)) == (True, bool(limit))


def test_two_misheard_words_never_end_a_range():
    two, three = (
        broken([step(0, 0, 0), step(1, 0.5, lost / 8)], CalibrationSettings(), 8) for lost in (2, 3)
    )
    assert (two, three) == ("", "words are lost")


def test_the_reader_hears_the_emotion_and_not_the_speaker():
    random = np.random.default_rng(0)
    emotions = dict(
        zip(["neutral", "happy", "sad"], random.normal(size=(3, 30)) * [[0], [1], [1]], strict=True)
    )
    people = 3 * random.normal(size=(21, 3)) @ (random.normal(size=(3, 30)) + emotions["sad"])
    rows = [(person, name) for person in range(20) for name in emotions for _ in range(5)]
    embeddings = np.array([people[n] + emotions[name] for n, name in rows]) + random.normal(
        0, 0.1, (300, 30)
    )
    reader = Reader.fit(embeddings, [name for _, name in rows], [str(n) for n, _ in rows])
    ear = Ear(embedder=EmbedderSettings(), reader=reader)
    heard = [ear.hear(people[20] + share * emotions["sad"]) for share in (-1, 0.6, 2, 3)]
    assert heard[1] == pytest.approx({"happy": 0, "sad": 0.6}, abs=0.15)
    assert 0 == heard[0]["sad"] < heard[1]["sad"] < heard[2]["sad"] < heard[3]["sad"] < 1.5


def test_subtitles_hold_each_word_as_text(tmp_path):
    words = [Timed("<b>Hi.", 0.1, 0.5), Timed("So", 3600.25, 3600.5), Timed("far", 3600.5, 3601)]
    for name in ("a.srt", "a.vtt"):
        write_timings(tmp_path / name, words)
    assert (tmp_path / "a.srt").read_text() == (
        "1\n00:00:00,100 --> 00:00:00,500\n‹b›Hi.\n\n2\n01:00:00,250 --> 01:00:01,000\nSo far\n\n"
    )
    assert (
        (tmp_path / "a.vtt")
        .read_text()
        .startswith("WEBVTT\n\n1\n00:00:00.100 --> 00:00:00.500\n&lt;b&gt;Hi.")
    )


def test_the_command_reads_standard_input_and_the_projects_pronunciations(
    voice_folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pronunciations.csv").write_text("word,say\nZoë,zo ee\n", "utf-8")
    options = ["say", "-", "--voice", str(voice_folder), "-o", "a.flac", "--timings", "a.json"]
    assert CliRunner().invoke(app, options, input="Hi, Zoë.".encode("utf-16")).exit_code == 0
    expected = affetto.load(voice_folder).say("Hi, zo ee.")
    assert read_audio(tmp_path / "a.flac").audio == pytest.approx(expected.audio, abs=1e-3)
    assert [word["word"] for word in json.loads((tmp_path / "a.json").read_text())] == [
        "Hi,",
        "Zoë.",
    ]


def spoken(voice, tmp_path, text, encoding="utf-8", overwrite=False):
    (tmp_path / "lines.csv").write_bytes(text.encode(encoding))
    table = DialogueTable(tmp_path / "lines.csv", tmp_path / "out", overwrite=overwrite)
    return table.synthesize(voice, {}, ssml=False)


def test_a_table_is_spoken_once_and_then_only_where_it_changed(voice, voice_folder, tmp_path):
    assert spoken(voice, tmp_path, TABLE) == (2, 0)
    expected = voice.say("Hi.", "slt", "sad", 0.5).audio
    assert read_audio(tmp_path / "out/act1/hi.wav").audio == pytest.approx(expected, abs=1e-3)
    saved = "Act one\r\n" + TABLE.replace(",", ";").replace("0.5", "0,5").replace(
        "sad", "SAD"
    ).replace("\n", "\r\n\r\n")
    assert spoken(voice, tmp_path, saved, "utf-16") == (0, 2)
    assert spoken(voice, tmp_path, TABLE.replace("0.5", "1")) == (1, 1)
    (tmp_path / "out/go.ogg").write_bytes(b"cut")
    assert spoken(voice, tmp_path, TABLE.replace("0.5", "1"), overwrite=True) == (1, 1)
    assert spoken(
        affetto.load(voice_folder, None, {"go": "goo"}), tmp_path, TABLE.replace("0.5", "1")
    ) == (1, 1)


def test_every_fault_of_a_table_is_told_before_anything_is_spoken(voice, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/link").symlink_to(tmp_path)
    files = [
        "../up",
        str(tmp_path / "root"),
        "C:\\x",
        "a\\..\\..\\b",
        "link/x",
        ".hidden",
        "",
        "x.txt",
        "GO.ogg",
    ]
    rows = "".join(f"Hi.,,,,{file}\n" for file in files) + "Hi.,bob,,,a\n你,,,,b\nHi.,,,much,c\n"
    with pytest.raises(AffettoError, match="faults in 12 of its rows") as caught:
        spoken(voice, tmp_path, TABLE + rows)
    assert all(f"Row {number}:" in str(caught.value) for number in range(4, 16))
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["link"]


def test_an_interrupted_run_leaves_no_half_file(voice, voice_folder, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("soundfile.SoundFile.write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        spoken(voice, tmp_path, TABLE)
    options = ["say", "Hi.", "--voice", str(voice_folder), "-o", str(tmp_path / "out/a.wav")]
    assert CliRunner().invoke(app, options).exit_code
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
