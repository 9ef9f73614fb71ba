"""A workspace whose speech is tones, each system at its own pitch, level and rate."""

from contextlib import contextmanager
from itertools import product

import numpy as np
import pytest

from affetto.audio.waveform import Speech
from affetto.files import sha256, write_json, write_rows
from affetto.pipeline.job import folder_of
from affetto.scoring.clips import TEST, Spoken, write_spoken
from tests.workspaces import Workspace

HERTZ = {
    "recordings": 200,
    "secret_one": 300,
    "secret_two": 400,
    "the reference": 500,
    "plain": 600,
}


def tone(system, length=0):
    hertz = HERTZ[system]
    rate = 16000 if hertz % 200 else 24000
    times = np.arange(rate // 4 + length) / rate
    return Speech((hertz / 1000 * np.sin(2 * np.pi * hertz * times)).astype("float32"), rate)


@pytest.fixture
def spoken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("systems: {secret_one: {}, secret_two: {}}")
    clips = [
        Spoken(f"{speaker}_{emotion}_{n}", TEST, 1.0, speaker, emotion, "Hi.", str(n))
        for speaker, emotion, n in product("ab", ["<b>sad", "happy"], range(3))
    ]
    speech = {name: folder_of("synthesise", name) for name in ("secret_one", "secret_two")}
    speech = {"recordings": (real := folder_of("recordings", ""))} | speech
    for name, folder in speech.items():
        for number, clip in enumerate(clips):
            tone(name, number).save(folder / clip.file, synthetic=folder != real)
        write_spoken(folder, clips)
    tone("the reference").save(real / "r.wav")
    tone("plain").save(real / "n.wav")
    files = {"reference": "r.wav", "neutral_reference": "n.wav"}
    write_rows(real / "test_list.jsonl", (clip._asdict() | files for clip in clips))
    for folder in speech.values():
        write_stamp(folder)
    return speech


def write_stamp(directory):
    paths = [path for path in directory.rglob("*") if path.is_file() and path.suffix != ".done"]
    outputs = {path.relative_to(directory).as_posix(): sha256(path) for path in paths}
    write_json(directory / f"{'0' * 16}.done", {"outputs": outputs})


@contextmanager
def serving(folder, *options):
    """The real command, on a free port of the loopback interface."""
    process = Workspace(folder).start("affetto", "listen", "--port", "0", *options)
    try:
        line = process.stdout.readline()
        assert "http://127.0.0.1:" in line, line + process.stdout.read()
        yield process, line.split()[2]
    finally:
        process.kill()
        process.communicate()
