"""`read_audio`: conditioning, truncation and container formats."""

import os

import av
import numpy as np
import pytest
import soundfile

from affetto.audio.waveform import Speech, read_audio
from affetto.corpus.quality import flaws
from affetto.errors import AffettoError

RATE = 24_000
TIMES = np.arange(4 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 1, len(TIMES))
CLEAN = (0.1 * np.sin(2 * np.pi * 200 * TIMES + NOISE / 5) * np.sin(np.pi * TIMES) ** 4).astype(
    "f4"
)


def write_and_read(directory, samples, subtype="FLOAT"):
    soundfile.write(directory / "clip.wav", samples, RATE, subtype)
    return read_audio(directory / "clip.wav")


def encode_with_ffmpeg(path, codec, samples=CLEAN, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode()])


def truncate_file(path):
    os.truncate(path, int(0.6 * path.stat().st_size))


DEFECTS = {
    "inverted": np.column_stack([CLEAN, -CLEAN]),
    "nearly_inverted": np.column_stack([CLEAN, -0.9 * np.roll(CLEAN, 1) + 1e-3 * NOISE]),
    "delayed_channel": np.column_stack([CLEAN, 0.9 * np.roll(CLEAN, 50)]),
    "silent_channel": np.column_stack([0 * CLEAN, CLEAN]),
    "louder_hum_channel": np.column_stack([0.2 * np.sin(2 * np.pi * 50 * TIMES), CLEAN]),
    "dc_offset": CLEAN + 0.02,
    "int16_scale": CLEAN * 2**15,
    "int32_scale": CLEAN * 2**31,
}


@pytest.mark.parametrize("defect", DEFECTS)
def test_defective_clip_gives_the_clean_samples(tmp_path, defect):
    np.testing.assert_allclose(write_and_read(tmp_path, DEFECTS[defect]).audio, CLEAN, atol=1e-4)


def test_float_above_full_scale_is_rescaled_and_not_reported_as_clipped(tmp_path):
    speech = write_and_read(tmp_path, 40 * CLEAN)
    np.testing.assert_allclose(speech.audio, CLEAN * 0.99 / np.abs(CLEAN).max(), atol=1e-4)
    assert not list(flaws(speech))


def test_dc_removal_keeps_digital_silence(tmp_path):
    audio = write_and_read(tmp_path, np.pad(CLEAN + 0.02, RATE)).audio
    np.testing.assert_allclose(audio, np.pad(CLEAN, RATE), atol=1e-4)


def test_clean_and_synthetic_samples_are_unchanged(tmp_path):
    assert np.array_equal(write_and_read(tmp_path, CLEAN).audio, CLEAN)
    assert np.array_equal(write_and_read(tmp_path, np.column_stack([CLEAN, CLEAN])).audio, CLEAN)
    Speech(CLEAN + 0.02, RATE).save(path := tmp_path / "synthetic.wav")
    assert np.array_equal(read_audio(path).audio, soundfile.read(path, dtype="float32")[0])


@pytest.mark.parametrize("suffix", ["wav", "aiff", "au", "w64", "rf64", "mp3", "ogg", "caf"])
def test_truncated_file_is_refused(tmp_path, suffix):
    soundfile.write(path := tmp_path / f"clip.{suffix}", CLEAN, RATE)
    assert read_audio(path).seconds == pytest.approx(4, abs=0.01)
    truncate_file(path)
    with pytest.raises(AffettoError, match="truncated"):
        read_audio(path)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("webm", "libopus"), ("opus", "libopus"), ("mkv", "aac"), ("mov", "aac"), ("3gp", "aac")],
)
def test_container_is_read_whole_or_refused(tmp_path, suffix, codec):
    encode_with_ffmpeg(path := tmp_path / f"clip.{suffix}", codec)
    assert read_audio(path).seconds == pytest.approx(4, abs=0.1)
    truncate_file(path)
    with pytest.raises(AffettoError, match="truncated|unreadable"):
        read_audio(path)


def test_amr_is_read(tmp_path):
    frame = b"\x3c" + bytes(range(31))  # 20 ms at 12.2 kbit/s
    (tmp_path / "clip.amr").write_bytes(b"#!AMR\n" + 50 * frame)
    assert read_audio(tmp_path / "clip.amr").seconds == 1


def test_streamed_wav_with_placeholder_sizes_is_read(tmp_path):
    soundfile.write(path := tmp_path / "clip.wav", CLEAN, RATE)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    assert read_audio(path).seconds == 4


def test_variable_bitrate_mp3_without_frame_count_is_read_whole(tmp_path):
    samples = np.concatenate([0.2 * NOISE[:RATE], np.zeros(3 * RATE)])
    soundfile.write(path := tmp_path / "clip.mp3", samples, RATE, bitrate_mode="VARIABLE")
    content = path.read_bytes()
    path.write_bytes(content[content.index(content[:2], 100) :])  # without the Xing frame
    assert read_audio(path).seconds == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize(("suffix", "codec"), [("wav", "pcm_s16le"), ("m4a", "aac")])
def test_latin_1_file_name_is_read(tmp_path, suffix, codec):
    encode_with_ffmpeg(path := tmp_path / f"clip.{suffix}", codec)
    renamed = path.rename(path.with_stem(os.fsdecode(b"caf\xe9")))
    assert read_audio(renamed).seconds == pytest.approx(4, abs=0.1)
