import json
import shutil

import numpy as np
import pytest

import affetto
from affetto import AffettoError
from affetto.audio.mel import log_mel
from affetto.audio.settings import MelSettings
from affetto.scoring.clips import Spoken
from affetto.scoring.recognition import WordErrors
from affetto.scoring.settings import WHISPER_BASE
from tests.models import write_voice

LONG = (
    "When the storm had passed and the road was dry we packed the car with food and blankets "
    "and drove north through the hills until we came to the little town "
    "where my mother was born and went to school"
)


def test_speech_is_float32_and_repeats_with_its_seed(voice):
    first, again, other = (
        voice.say("You came back.", "slt", "happy", 1.2, seed=seed) for seed in (0, 0, 1)
    )
    assert (first.audio.dtype, first.audio.ndim, first.sample_rate) == (np.float32, 1, 22050)
    assert (voice.speakers, voice.emotions) == (["bdl", "slt"], ["neutral", "happy", "sad"])
    assert np.array_equal(first.audio, again.audio)
    assert not np.array_equal(first.audio, other.audio)


def test_strength_zero_and_neutral_are_exactly_the_backbones_audio(voice, tmp_path):
    base = affetto.load(write_voice(tmp_path, adapters=())).say("You came back.").audio
    assert np.array_equal(voice.say("You came back.", emotion="happy", strength=0).audio, base)
    assert np.array_equal(voice.say("You came back.").audio, base)
    assert not np.array_equal(voice.say("You came back.", emotion="happy").audio, base)


def test_each_result_of_a_batch_is_as_if_spoken_alone(voice):
    rows = [
        ("Hi.", "bdl", "happy"),
        (LONG, "slt", "sad"),
        ("hey!", "slt", "neutral"),
        ("Hi.", "bdl", "happy"),
    ]
    for together, row in zip(voice.say_many(*zip(*rows, strict=True), seed=3), rows, strict=True):
        alone = voice.say(*row, seed=3)
        assert len(together.audio) == len(alone.audio)
        assert (
            np.abs(
                np.subtract(*(log_mel(s.audio, MelSettings()) for s in (together, alone)))
            ).mean()
            < 0.01
        )


def test_a_line_with_no_words_is_named_and_never_takes_anothers_text(voice):
    with pytest.raises(AffettoError, match=r"The text '\?' has no words"):
        voice.say_many(["?", "hey!"])
    assert voice.say_many([]) == []


def test_long_text_and_unseen_punctuation_are_understood(voice):
    texts, recogniser = (
        [LONG, "Is that your dog? It is (really) very big!"],
        WordErrors(WHISPER_BASE),
    )
    for text, heard in zip(texts, recogniser.hear(voice.say_many(texts)), strict=True):
        assert recogniser.score(heard, Spoken("", "", 1, "", "", text, ""))["wer"] <= 0.25, heard


def test_rate_scales_the_length(voice):
    normal, fast, slow = (voice.say("You came back.", rate=rate).seconds for rate in (1, 2, 0.5))
    assert (fast, slow) == pytest.approx((normal / 2, normal * 2), abs=0.02)


def test_names_are_taken_in_any_letter_case(voice):
    assert np.array_equal(
        voice.say("Hi.", "SLT", " Happy").audio, voice.say("Hi.", "slt", "happy").audio
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"emotion": "hapy"}, "Unknown emotion 'hapy'. Did you mean 'happy'"),
        ({"speaker": "bob"}, "Unknown speaker 'bob'. Choose from: bdl, slt"),
        ({"strength": float("nan")}, "from 0 to 3"),
        ({"rate": 0}, "from 0.25 to 4"),
        ({"seed": -1}, "whole number"),
        ({"seed": [1, 2]}, "1 texts but 2 values"),
    ],
)
def test_bad_options_name_the_remedy(voice, options, message):
    with pytest.raises(AffettoError, match=message):
        voice.say("Hi.", **options)


def test_a_damaged_or_newer_voice_is_refused(voice_folder, tmp_path):
    with pytest.raises(AffettoError, match="is not a voice"):
        affetto.load(tmp_path)
    folder = shutil.copytree(voice_folder, tmp_path / "voice")
    (folder / "adapters.safetensors").write_bytes(b"cut short")
    with pytest.raises(AffettoError, match="adapters.safetensors is missing, damaged"):
        affetto.load(folder)
    (folder / "voice.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(AffettoError, match="format 2. Upgrade"):
        affetto.load(folder)


def test_bfloat16_keeps_the_durations_and_nearly_the_sound(voice, voice_folder):
    lowered = affetto.load(voice_folder, precision="bfloat16")
    exact, alone = (own.say("Hi.", emotion="happy") for own in (voice, lowered))
    together = lowered.say_many(["Hi.", "Oh, hi."], emotion="happy")[0]
    mels = [log_mel(own.audio, MelSettings()) for own in (exact, alone, together)]
    assert 0 < np.abs(mels[0] - mels[1]).mean() < 0.1
    assert np.abs(mels[2] - mels[1]).mean() < 0.1
    with pytest.raises(AffettoError, match="precision 'half'"):
        affetto.load(voice_folder, precision="half")
