import numpy as np
import pytest
import soundfile
import torch
from typer.testing import CliRunner

import affetto
from affetto.audio.waveform import Speech, read_audio
from affetto.backbones.styletts2.full.storage import frozen, load_model
from affetto.cli.main import app
from affetto.corpus.manifest import Utterance
from affetto.training.styletts2.means import mean_styles
from tests.models import write_styletts2_voice, write_voice


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_styletts2_voice(tmp_path_factory.mktemp("voice"))


@pytest.fixture(scope="module")
def voice(folder):
    return affetto.load(folder)


def hum(hertz, seconds=1.0, rate=24000):
    times = np.arange(int(seconds * rate)) / rate
    return Speech((0.3 * np.sin(2 * np.pi * hertz * times)).astype("float32"), rate)


def same(a, b):
    return np.array_equal(a.audio, b.audio)


def test_a_mean_style_or_a_reference_changes_the_speech_unless_the_strength_is_zero(voice):
    plain = voice.say("Hi.")
    assert voice.emotions == ["neutral", "sad"]
    for option in ({"emotion": "sad"}, {"reference": hum(200)}):
        assert same(voice.say("Hi.", strength=0, **option), plain)
        assert not same(voice.say("Hi.", **option), plain)
    assert not same(voice.say("Hi.", "bob"), plain)
    assert voice.say("Hi.", rate=0.5).seconds > 1.5 * plain.seconds


def test_the_reference_alone_decides_the_style(voice):
    low, high = hum(200), hum(900, 0.5, 16000)
    many = voice.say_many(
        ["Hi."] * 4, ["ann", "bob", "ann", "ann"], reference=[low, low, high, None]
    )
    assert same(many[0], many[1])
    assert not same(many[0], many[2])
    assert same(many[2], voice.say("Hi.", reference=high))
    assert same(many[3], voice.say("Hi."))


@pytest.mark.parametrize("bridge", ["cde", "lstm"])
def test_an_untrained_bridge_leaves_the_speech_exactly_as_it_was(voice, bridge, tmp_path):
    shut, open_ = (
        affetto.load(write_styletts2_voice(tmp_path / str(gate), bridge, gate)).say("Hi.")
        for gate in (0.0, 1.0)
    )
    assert same(shut, voice.say("Hi."))
    assert not same(shut, open_)


def test_the_command_takes_a_reference(voice, folder, tmp_path):
    hum(200).save(reference := tmp_path / "reference.flac")
    options = ["--voice", folder, "--reference", reference, "-o", tmp_path / "out.wav"]
    assert CliRunner().invoke(app, ["say", "Hi.", *map(str, options)]).exit_code == 0
    expected = voice.say("Hi.", reference=reference).audio
    assert read_audio(tmp_path / "out.wav").audio == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (np.zeros(24000), "silent"),
        (hum(200, 0.05).audio, "under 0.1 s"),
        (np.pad(hum(200, 0.2).audio, 24000), "of sound, under 0.4 s"),
        (hum(200, 31).audio, "over 30 s"),
        (b"text", "unreadable audio"),
        (None, "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reference_that_cannot_be_used_is_named_with_the_cause(voice, content, cause, tmp_path):
    path = tmp_path / "take.wav"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        soundfile.write(path, content, 24000)
    with pytest.raises(affetto.AffettoError, match=f"take.wav cannot be used.*{cause}"):
        voice.say("Hi.", reference=path)


def test_a_reference_is_never_passed_over(voice, tmp_path):
    with pytest.raises(affetto.AffettoError, match="one or the other"):
        voice.say("Hi.", emotion="sad", reference=hum(200))
    write_voice(tmp_path, [])
    with pytest.raises(affetto.AffettoError, match="has no emotions, so it takes no reference"):
        affetto.load(tmp_path).say("Hi.", reference=hum(200))


def test_multiplying_the_norms_out_changes_nothing(folder):
    mel = torch.randn(1, 70, 80)
    torch.testing.assert_close(frozen(load_model(folder)).style(mel), load_model(folder).style(mel))


def test_a_speaker_who_lacks_an_emotion_moves_as_the_others_do():
    given = [("a", "neutral", 0), ("a", "neutral", 2), ("a", "sad", 4), ("b", "neutral", 10)]
    styles = [(Utterance("", s, e, "", "", ""), torch.tensor([1.0 * v])) for s, e, v in given]
    means = mean_styles(styles, ["a", "b"])
    assert {e: rows.tolist() for e, rows in means.items()} == {
        "neutral": [[1], [10]],
        "sad": [[4], [13]],
    }
