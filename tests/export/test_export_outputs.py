"""`affetto export` and the exported program replace only their own unchanged outputs."""

import runpy
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import affetto
from affetto import AffettoError
from affetto.cli.main import app
from affetto.export import writing
from tests.models import write_kokoro_voice


def run_export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The export of a voice whose directory has a recording, and whose styles name a local path."""
    root = tmp_path_factory.mktemp("export")
    (root / "voice").mkdir()
    (root / "voice/take.wav").write_bytes(b"RIFF a recording")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
        run_export(write_kokoro_voice(root / "voice", "dtrf"), "-o", root / "onnx")
    return root / "onnx"


def test_export_holds_no_recording_and_no_local_path(exported):
    assert {path.name for path in exported.iterdir()} == {"speak.py", "voice.json", "voice.onnx"}
    private = [exported.parent, Path(affetto.__file__).parent, sys.prefix, "a recording"]
    for path in exported.iterdir():
        assert not [text for text in private if str(text).encode() in path.read_bytes()]


def test_export_replaces_its_own_files_and_no_others(voice_folder, tmp_path, monkeypatch):
    graph_contents = iter([b"first", b"second", b"third"])
    monkeypatch.setattr(writing, "trace", lambda *_, **__: None)
    monkeypatch.setattr(writing, "_loosen_loops", lambda _: None)
    monkeypatch.setattr("torch.onnx.export", lambda *a, **_: a[2].write_bytes(next(graph_contents)))
    output = tmp_path / "onnx"
    run_export(voice_folder, "-o", output)
    (output / "NOTICE").write_text("the user's")
    run_export(voice_folder, "-o", output)
    (output / "speak.py").write_text("edited")
    with pytest.raises(AffettoError, match=r"--overwrite\.\s+\S+speak.py$"):
        run_export(voice_folder, "-o", output)
    assert (output / "voice.onnx").read_bytes() == b"second"
    run_export(voice_folder, "-o", output, "--overwrite")
    assert (output / "voice.onnx").read_bytes() == b"third"
    assert (output / "NOTICE").read_text() == "the user's"
    assert not list(tmp_path.rglob(".*"))
    voice_copy = shutil.copytree(voice_folder, tmp_path / "voice")
    with pytest.raises(AffettoError, match="voice.json is also an input"):
        run_export(voice_copy, "-o", voice_copy, "--overwrite")


def test_exported_program_keeps_recordings_and_survives_bad_arguments(
    exported, tmp_path, monkeypatch
):
    def run_program(*arguments):
        monkeypatch.setattr(sys, "argv", ["speak.py", *map(str, arguments)])
        runpy.run_path(str(exported / "speak.py"), run_name="__main__")

    monkeypatch.setattr("signal.signal", lambda *_: None)
    output = tmp_path / "out.wav"
    output.write_text("a recording")
    with pytest.raises(SystemExit, match="--overwrite"):
        run_program("Hi.", output)
    assert output.read_text() == "a recording"
    run_program("Hi.", output, "--overwrite")
    run_program("Go.", output, "happy", 1.2, "slt")
    content = output.read_bytes()
    for options in (["joy"], ["happy", "nan"]):
        with pytest.raises(SystemExit):
            run_program("Hi.", output, *options)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]
