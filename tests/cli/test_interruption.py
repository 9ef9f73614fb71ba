"""Signals and write errors leave the old output intact, and no temporary file."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.processes import TIMEOUT_SECONDS, start_command, wait_for_exit

LONG_SSML = "<speak>" + 'Hi.<break time="60s"/>' * 20 + "</speak>"


def wait_for_temporary_file(directory, process, min_bytes=0):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not any(path.stat().st_size >= min_bytes for path in directory.glob(".*")):
        assert process.is_alive()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def write_earlier_output(path, voice_folder, tmp_path):
    command = ["say", "Hi.", "--voice", voice_folder, "-o", path]
    assert wait_for_exit(start_command(command, tmp_path / "log")) == 0
    return path.read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_during_encoding_keeps_the_old_file(voice_folder, tmp_path, number):
    output = tmp_path / "out/story.mp3"
    content = write_earlier_output(output, voice_folder, tmp_path)
    command = ["say", LONG_SSML, "--ssml", "--voice", voice_folder, "-o", output]
    process = start_command(command, tmp_path / "log")
    wait_for_temporary_file(output.parent, process, min_bytes=10_000)
    os.kill(process.pid, number)
    assert wait_for_exit(process) == 128 + number
    assert [path.read_bytes() for path in output.parent.iterdir()] == [content]
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_sighup_stays_ignored_under_nohup(voice_folder, tmp_path):
    text = '<speak>Hi.<break time="60s"/>Hi.<break time="60s"/></speak>'
    command = ["say", text, "--ssml", "--voice", voice_folder, "-o", tmp_path / "a.mp3"]
    process = start_command(command, tmp_path / "log", ignored_signal=signal.SIGHUP)
    wait_for_temporary_file(tmp_path, process)
    os.kill(process.pid, signal.SIGHUP)
    assert wait_for_exit(process) == 0


@pytest.mark.parametrize(
    ("suffix", "missing_bytes"),
    [(".wav", 5000), (".wav", 10), (".flac", 10), (".ogg", 10), (".mp3", 10)],
)
def test_write_error_keeps_the_old_file(voice_folder, tmp_path, suffix, missing_bytes):
    """A file size limit fails a write as a full disk does. The last bytes are written on closing."""
    output = tmp_path / f"out/a{suffix}"
    content = write_earlier_output(output, voice_folder, tmp_path)
    command = ["say", "Hi.", "--voice", voice_folder, "-o", output]
    process = start_command(command, tmp_path / "log", max_file_bytes=len(content) - missing_bytes)
    assert wait_for_exit(process) == 1
    assert [path.read_bytes() for path in output.parent.iterdir()] == [content]
    assert (
        tmp_path / "log"
    ).read_text() == f"Error: [Errno 27] File too large: '{output.parent}'\n"


def test_paths_need_not_be_utf_8(voice_folder, tmp_path):
    directory = tmp_path / os.fsdecode(b"caf\xe9")
    voice_copy = shutil.copytree(voice_folder, directory / "voice")
    (directory / "lines.csv").write_text("file,text\na,Hi.\n")
    command = ["say", "--table", directory / "lines.csv", "--voice", voice_copy, "-o", directory]
    assert wait_for_exit(start_command(command, tmp_path / "log")) == 0
    assert (directory / "a.wav").exists()


def test_signal_in_a_finalizer_still_ends_the_command():
    program = """
import signal, time, weakref
import affetto.cli.main as cli

def run_finalizer():
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    time.sleep(5)
    print("continued")

signal.signal(signal.SIGINT, signal.default_int_handler)
cli.app = run_finalizer
cli.main()
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == ""
    assert result.returncode != 0


def test_errors_at_exit_reach_stderr():
    program = (
        "import atexit; atexit.register(int, 'not a number')\n"
        "import affetto.cli.main as cli; cli.app = lambda: None; cli.main()"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "not a number" in result.stderr
