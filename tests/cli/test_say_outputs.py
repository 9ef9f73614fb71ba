"""`affetto say` replaces only its own unchanged outputs."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import affetto
from affetto import AffettoError
from affetto.cli.main import app
from affetto.files import sha256
from affetto.voice.matcha import MatchaSpeaker
from affetto.voice.speaker import Spoken

RECORD = ".affetto-lines.json"


@pytest.fixture
def say(voice, voice_folder, tmp_path, monkeypatch):
    """Run the command in `tmp_path`, on a loaded voice whose synthesis is a short noise."""

    def synthesize_noise(speaker, cues, streaming=False):
        for cue in cues:
            noise = np.random.default_rng(list(cue.phonemes.encode())).uniform(-0.1, 0.1, 200)
            yield Spoken(noise.astype("float32"), np.arange(len(speaker.tokens(cue.phonemes)) + 1))

    def invoke(*arguments, voice_directory=voice_folder):
        arguments = ["say", "--voice", str(voice_directory), *arguments]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(MatchaSpeaker, "speak", synthesize_noise)
    monkeypatch.setattr(affetto, "load", lambda *_: voice)
    return invoke


def write_recording(path):
    Path(path).parent.mkdir(exist_ok=True)
    soundfile.write(path, np.sin(np.arange(16000) / 9) / 4, 16000)
    return Path(path).read_bytes()


def write_table(row_count, text="Hi."):
    rows = "".join(f"line{index},{text}\n" for index in range(row_count))
    Path("lines.csv").write_text("file,text\n" + rows)


def test_table_lists_recordings_and_writes_nothing_before_loading_the_voice(say, monkeypatch):
    recordings = {name: write_recording(f"rec/{name}") for name in ("a.wav", "b.wav")}
    Path("rec/metadata.csv").write_text("file,text\nnew.wav,One.\na.wav,Two.\nb.wav,Three.\n")
    with monkeypatch.context() as patch:
        loads = []
        load = affetto.load
        patch.setattr(affetto, "load", lambda *arguments: loads.append(1) or load())
        with pytest.raises(AffettoError, match=r"(?s)--overwrite.*rec/a\.wav.*rec/b\.wav"):
            say("--table", "rec/metadata.csv", "-o", "rec")
        assert not loads
    assert {path.name: path.read_bytes() for path in Path("rec").glob("*.wav")} == recordings
    assert "Spoke 3 lines" in say("--table", "rec/metadata.csv", "-o", "rec", "--overwrite").output
    assert "3 were up to date" in say("--table", "rec/metadata.csv", "-o", "rec").output


def test_table_keeps_an_edited_line_and_replaces_an_unchanged_one(say):
    write_table(2)
    say("--table", "lines.csv", "-o", "out")
    shutil.move("out", "moved")  # the record belongs to the directory
    write_table(2, "Bye.")
    assert "Spoke 2 lines" in say("--table", "lines.csv", "-o", "moved").output
    edited = write_recording("moved/line1.wav")
    with pytest.raises(AffettoError, match=r"--overwrite\.\s+moved/line1\.wav$"):
        say("--table", "lines.csv", "-o", "moved")
    assert Path("moved/line1.wav").read_bytes() == edited


def test_table_accepts_the_record_of_version_0_1_0(say, voice, voice_folder):
    write_table(2)
    request = (
        "('Hi.', Manner(speaker='bdl', blend=(), strength=0, rate=1.0, reference=None), None, 0, "
        "False), [Passage(pieces=[Piece(written='Hi.', marks={}, alias=None, sounds=None)], "
        "pause=None, ends=True, gap=0.8)]"
    )
    voice_hashes = [sha256(path) for path in sorted(voice_folder.iterdir())]
    key = hashlib.sha256(f"[{voice_hashes}, {request}]".encode()).hexdigest()
    record = {}
    for name, line_key in (("line0.wav", key), ("line1.wav", "of another text")):
        write_recording(f"out/{name}")
        record[name] = [line_key, sha256(Path("out", name))]
    Path("out", RECORD).write_text(json.dumps(record))
    assert "Spoke 1 lines into out; 1 were" in say("--table", "lines.csv", "-o", "out").output


@pytest.mark.parametrize("content", ["", "[]", '{"line0.wav": 1}', "\xff"])
def test_damaged_record_protects_the_files_and_the_flag_rebuilds_it(say, content):
    write_table(1)
    say("--table", "lines.csv", "-o", "out")
    Path("out", RECORD).write_text(content, "latin-1")
    with pytest.raises(AffettoError, match="--overwrite"):
        say("--table", "lines.csv", "-o", "out")
    say("--table", "lines.csv", "-o", "out", "--overwrite")
    assert "1 were up to date" in say("--table", "lines.csv", "-o", "out").output


@pytest.mark.parametrize("is_renamed", [False, True])
def test_table_resumes_without_the_flag_after_a_kill_around_a_rename(say, monkeypatch, is_renamed):
    write_table(3)
    say("--table", "lines.csv", "-o", "out")
    Path("lines.csv").write_text("file,text\nline0,One.\nline1,Two.\nline2,Three.\n")
    replace = Path.replace

    def replace_and_copy(source, target):
        """Copy the directory as a SIGKILL at this point would leave it."""
        if target.name == "line1.wav" and not is_renamed:
            shutil.copytree("out", "killed")
        replace(source, target)
        if target.name == "line1.wav" and is_renamed:
            shutil.copytree("out", "killed")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_copy)
        say("--table", "lines.csv", "-o", "out")
    output = say("--table", "lines.csv", "-o", "killed").output
    assert f"{2 if is_renamed else 1} were up to date" in output
    assert Path("killed", RECORD).read_bytes() == Path("out", RECORD).read_bytes()


def test_seed_may_be_written_as_pandas_writes_it(say):
    Path("lines.csv").write_text("file,text,seed\na,Hi.,7\n")
    say("--table", "lines.csv", "-o", "out")
    Path("lines.csv").write_text("file,text,seed\na,Hi.,7.0\n")
    assert "1 were up to date" in say("--table", "lines.csv", "-o", "out").output


def test_bytes_written_for_a_table_are_linear_in_its_rows(say):
    def count_written_bytes():
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    bytes_per_row = []
    for row_count in (16, 32, 320):  # the first run also initializes espeak
        write_table(row_count)
        before = count_written_bytes()
        say("--table", "lines.csv", "-o", f"out{row_count}")
        bytes_per_row.append((count_written_bytes() - before) / row_count)
    assert bytes_per_row[2] < 1.2 * bytes_per_row[1]


@pytest.mark.parametrize("name", ["take.wav", "words.json"])
def test_foreign_file_is_replaced_only_with_the_flag(say, name):
    Path(name).write_text("the user's")
    arguments = "Hi.", "-o", "take.wav", "--timings", "words.json"
    with pytest.raises(AffettoError, match=f"(?s)--overwrite.*{name}"):
        say(*arguments)
    assert [path.read_text() for path in Path().iterdir()] == ["the user's"]
    assert say(*arguments, "--overwrite").exit_code == 0
    assert say(*arguments).exit_code == 0
    with Path(name).open("ab") as file:
        file.write(b" edited")
    with pytest.raises(AffettoError, match=name):
        say(*arguments)


def test_retake_replaces_a_line_and_the_table_then_keeps_it(say):
    write_table(1)
    say("--table", "lines.csv", "-o", "out")
    assert say("Hello.", "-o", "out/line0.wav").exit_code == 0
    with pytest.raises(AffettoError, match="line0.wav"):
        say("--table", "lines.csv", "-o", "out")


def test_file_created_during_synthesis_is_kept(say, monkeypatch):
    speak = MatchaSpeaker.speak

    def record_and_speak(*arguments):
        Path("take.wav").write_text("the user's")
        return speak(*arguments)

    monkeypatch.setattr(MatchaSpeaker, "speak", record_and_speak)
    with pytest.raises(AffettoError, match="take.wav"):
        say("Hi.", "-o", "take.wav")
    assert [path.read_text() for path in Path().iterdir()] == ["the user's"]


@pytest.mark.parametrize(
    ("arguments", "input_name"),
    [
        ("Hi. --reference r.wav -o r.wav", "r.wav"),
        ("--file x.srt -o a.wav --timings x.srt", "x.srt"),
        ("Hi. --pronunciations p.json -o a.wav --timings p.json", "p.json"),
        ("Hi. -o a.wav --timings voice/emotions.json", "voice/emotions.json"),
        ("--table t.wav -o .", "t.wav"),
    ],
)
def test_input_is_never_an_output(say, voice_folder, arguments, input_name):
    shutil.copytree(voice_folder, "voice")
    write_recording("r.wav")
    Path("x.srt").write_text("Hi.")
    Path("p.json").write_text("word,say\nhi,high\n")
    Path("t.wav").write_text("file,text\nt,Hi.\n")
    content = Path(input_name).read_bytes()
    for flags in ([], ["--overwrite"]):
        with pytest.raises(AffettoError, match=f"{input_name} is also an input"):
            say(*arguments.split(), *flags, voice_directory="voice")
    assert Path(input_name).read_bytes() == content


def test_timings_cannot_become_a_file_of_the_voice(say, voice_folder):
    shutil.copytree(voice_folder, "voice")
    with pytest.raises(AffettoError, match="part of the voice"):
        say("Hi.", "-o", "a.wav", "--timings", "voice/calibration.json", voice_directory="voice")


def test_audio_is_kept_if_the_timings_cannot_be_written(say):
    say("Hi.", "-o", "a.wav")
    content = Path("a.wav").read_bytes()
    with pytest.raises(OSError, match="a.wav"):
        say("Bye.", "-o", "a.wav", "--timings", "a.wav/words.json")
    assert [path.read_bytes() for path in Path().iterdir()] == [content]
