"""The library in a host program: process-wide state, forks, torch's defaults and bad arguments."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from transformers import Wav2Vec2Config, Wav2Vec2Model

import affetto
from affetto import AffettoError, Ssml
from affetto.emotion.reader import Reader
from affetto.emotion.settings import EmbedderSettings
from affetto.text import phonemes
from affetto.voice.calibration import Ear
from tests.models import TINY_SLM, write_kokoro_voice, write_styletts2_voice, write_voice

MINUTE_BREAK = '<break time="60s"/>'
SMALL_BRIDGE = {"hidden": 4, "width": 8, "gate": 0.5}
allow_fork = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def test_library_changes_no_process_wide_state(voice_folder, tmp_path):
    directory = shutil.copytree(voice_folder, tmp_path / "voice")
    model = Wav2Vec2Model(Wav2Vec2Config(**TINY_SLM))
    model.unused_head = torch.nn.Linear(1, 1)  # which `transformers` would report
    model.save_pretrained(tmp_path / "embedder")
    row = [1.0] * TINY_SLM["hidden_size"]
    Ear(
        embedder=EmbedderSettings(model=str(tmp_path / "embedder"), layers=[1]),
        reader=Reader(emotions=["sad"], anchor=row, kinds=[row], gauges=[row], overlaps=[[1]]),
    ).write(directory / "ear.json")
    inherited = ("HOME", "PATH", "PYTHONPATH", "OMP_NUM_THREADS")
    result = subprocess.run(
        [sys.executable, Path(__file__).with_name("host_program.py"), directory],
        env={name: os.environ[name] for name in inherited if name in os.environ},
        capture_output=True,
        text=True,
    )
    assert result.stderr == ""
    assert json.loads(result.stdout) == []


VOICE_WRITERS = {
    "matcha": lambda path: write_voice(path, ["dtrf", "cde"], cde=SMALL_BRIDGE),
    "kokoro": lambda path: write_kokoro_voice(path, "dtrf", "lstm", lstm=SMALL_BRIDGE),
    "styletts2": write_styletts2_voice,
}


@pytest.mark.parametrize("name", VOICE_WRITERS)
def test_host_defaults_do_not_change_the_audio(name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    directory = VOICE_WRITERS[name](tmp_path)
    generator_state = torch.get_rng_state()
    expected = affetto.load(directory, "cpu").say("Oh, hi.", emotion="sad").audio
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"), torch.device("meta"):
            audio = affetto.load(directory, "cpu").say("Oh, hi.", emotion="sad").audio
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(audio, expected, strict=True)
    assert torch.equal(torch.get_rng_state(), generator_state)


def run_in_fork(function):
    """Return the exit status of a forked child that calls `function`. SIGALRM ends a hung one."""
    if not (pid := os.fork()):
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            function()
            status = 0
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


@allow_fork
def test_fork_while_another_thread_phonemizes(voice, monkeypatch):
    phonemize = phonemes.EspeakBackend.phonemize
    entered = threading.Event()

    def phonemize_slowly(*arguments, **options):
        if not entered.is_set():
            entered.set()
            time.sleep(0.3)
        return phonemize(*arguments, **options)

    monkeypatch.setattr(phonemes.EspeakBackend, "phonemize", phonemize_slowly)
    thread = threading.Thread(target=voice.stream, args=["Hello."])
    thread.start()
    entered.wait()
    assert run_in_fork(lambda: voice.stream("Goodbye.")) == 0
    thread.join()


@allow_fork
def test_forked_child_speaks_after_the_parent_used_several_threads(voice_folder):
    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        voice = affetto.load(voice_folder, "cpu")
        voice.say("Hi.")
        assert run_in_fork(lambda: voice.say("Hi.")) == 0
    finally:
        torch.set_num_threads(thread_count)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folder": None}, "path of a voice"),
        ({"device": "gpu"}, "device='gpu' is not available.*cpu"),
        ({"device": "cuda:99"}, "device='cuda:99'"),
        ({"device": "meta"}, "device='meta'"),
        ({"precision": 16}, "precision '16'"),
        ({"pronunciations": "absent.csv"}, "pronunciations file absent.csv"),
        ({"pronunciations": ["a"]}, "a path or a dictionary"),
        ({"pronunciations": {"a": None}}, "two strings"),
        ({"pronunciations": {"US": "you ess", "us": "uss"}}, "two pronunciations"),
    ],
)
def test_bad_load_argument_raises_affetto_error(voice_folder, options, message):
    with pytest.raises(AffettoError, match=message):
        affetto.load(**{"folder": voice_folder} | options)


@pytest.mark.parametrize("method", ["say", "stream"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": None}, "type NoneType"),
        ({"text": b"Hi."}, "type bytes"),
        ({"text": Ssml("<speak>caf\udce9</speak>")}, "UTF-8"),
        ({"strength": True}, "strength is True"),
        ({"seed": True}, "seed is True"),
        ({"reference": 1}, "type int"),
    ],
)
def test_bad_speech_argument_raises_affetto_error(voice, method, options, message):
    with pytest.raises(AffettoError, match=message):
        getattr(voice, method)(**{"text": "Hi."} | options)


@pytest.mark.parametrize("texts", [None, b"Hi."])
def test_say_many_needs_a_list(voice, texts):
    with pytest.raises(AffettoError, match="list of texts"):
        voice.say_many(texts)


def test_a_thousand_consecutive_breaks_are_refused_before_synthesis(voice):
    with pytest.raises(AffettoError, match="Line 1, column .*more than 3600s"):
        voice.stream(Ssml(f"<speak>Hi.{MINUTE_BREAK * 1000}Bye.</speak>"))


def test_say_refuses_hours_of_separate_breaks_and_stream_accepts_them(voice, monkeypatch):
    text = Ssml(f"<speak>{f'Hi.{MINUTE_BREAK}' * 61}</speak>")
    assert next(voice.stream(text)).seconds > 60
    monkeypatch.setattr(voice, "fulfil", lambda _: pytest.fail("synthesis started"))
    with pytest.raises(AffettoError, match="Call stream"):
        voice.say(text)


def test_stream_allocates_constant_memory_for_a_long_pause(voice):
    def measure_stream(minutes):
        breaks = MINUTE_BREAK * minutes
        tracemalloc.start()
        try:
            chunks = voice.stream(Ssml(f"<speak>{breaks}Hi.{breaks}Bye.</speak>"))
            return sum(len(chunk.audio) for chunk in chunks), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short_length, short_peak = measure_stream(2)
    long_length, long_peak = measure_stream(20)
    assert long_length - short_length == 2 * 18 * 60 * voice.sample_rate
    assert long_peak < 1.5 * short_peak


def test_stream_returns_free_heap_pages_in_an_untuned_process(voice, monkeypatch):
    library = Mock()
    monkeypatch.setattr("affetto.memory._is_tuned", False, raising=False)
    voice.say("Hi.")
    monkeypatch.setattr(ctypes, "CDLL", lambda _: library)
    list(voice.stream("Hi. " * 4))
    assert [call[0] for call in library.method_calls] == ["malloc_trim"]
