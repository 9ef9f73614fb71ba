import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from affetto.audio.mel import log_mel
from affetto.audio.pitch import pitch_track
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import Speech, read_audio, tilted


@pytest.mark.parametrize(
    ("rate", "subtype", "channels"),
    [(44100, "PCM_24", 2), (48000, "FLOAT", 1), (24000, "PCM_16", 2)],
)
def test_another_rate_depth_or_channel_count_gives_nearly_the_same_mel(
    voice, tmp_path, rate, subtype, channels
):
    audio = voice.say("The kettle is on the stove.").audio
    soundfile.write(
        tmp_path / "clip.wav",
        np.tile(resample_poly(audio, rate, 22050)[:, None], channels),
        rate,
        subtype,
    )
    original, converted = (
        log_mel(a, MelSettings()) for a in (audio, read_audio(tmp_path / "clip.wav").at(22050))
    )
    assert np.abs(original - converted).mean() < 0.03


def tone(hertz):
    return Speech(np.sin(2 * np.pi * hertz * np.arange(16000) / 16000).astype("float32"), 16000)


@pytest.mark.parametrize("hertz", [90, 220, 600])
def test_pitch_of_a_tone(hertz):
    assert np.nanmedian(pitch_track(tone(hertz))[1]) == pytest.approx(hertz, rel=0.01)


def test_the_equaliser_runs_straight_in_octaves():
    gains = [
        tilted(tone(f), np.array([250, 4000]), np.array([-12, 12])).std() * 2**0.5
        for f in (250, 500, 4000)
    ]
    assert 20 * np.log10(gains) == pytest.approx([-12, -6, 12], abs=0.1)


@pytest.mark.parametrize("ending", ["WAV", "flac", "ogg", "mp3"])
def test_two_minutes_are_saved_whole_in_each_format(tmp_path, ending):
    speech = Speech(np.tile(tone(220).audio / 2, 170), 22050)
    speech.save(tmp_path / f"out.{ending}")
    saved = read_audio(tmp_path / f"out.{ending}")
    assert (saved.seconds, saved.audio.std()) == pytest.approx(
        (speech.seconds, speech.audio.std()), rel=0.02
    )
