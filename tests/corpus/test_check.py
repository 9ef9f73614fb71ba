"""`affetto check` and `affetto doctor` apply the rules of the run."""

import json
import os

import pytest
from typer.testing import CliRunner

from affetto.cli.main import app
from affetto.corpus.settings import CorpusSettings
from affetto.errors import AffettoError
from affetto.pipeline import doctor
from affetto.pipeline.creation import activate, read_experiment
from affetto.pipeline.steps import corpus as corpus_step
from tests.corpora import write_own_corpus, write_tone
from tests.workspaces import run_step


@pytest.fixture(autouse=True)
def _enter_empty_directory(tmp_path, monkeypatch):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")


@pytest.fixture
def source(tmp_path):
    return tmp_path / "recordings"


def run_check(directory):
    """Return the JSON listing, and the error message or None."""
    result = CliRunner().invoke(app, ["check", str(directory), "--json"])
    assert result.exit_code == 0 or isinstance(result.exception, AffettoError), result.exception
    return json.loads(result.stdout), result.exception and str(result.exception)


def get_reasons(listing):
    return {entry["file"]: entry["reason"] for entry in listing["left_out"]}


def write_table_corpus(directory, table):
    for name in ("a", "b"):
        write_tone(directory / f"{name}.wav")
    (directory / "metadata.csv").write_text(table)
    return directory


def test_usable_corpus_passes(source):
    listing, error = run_check(write_own_corpus(source))
    assert (len(listing["utterances"]), listing["left_out"], error) == (8, [], None)


@pytest.mark.parametrize(
    ("header", "last_cell", "speaker", "emotion"),
    [
        ("filename,text,emotion", "glad", "me", "glad"),
        ("id,text,emotion", "glad", "me", "glad"),
        ("file,text,speaker", "Ana", "Ana", "neutral"),
        ("File name,Text,speaker_id", "Ana", "Ana", "neutral"),
        ("path,text,notes", "retake", "me", "neutral"),
    ],
)
def test_table_with_header_is_the_users_own(source, header, last_cell, speaker, emotion):
    table = f"{header}\na.wav,Sit down.,{last_cell}\nb.wav,Go on.,{last_cell}\n"
    listing, _ = run_check(write_table_corpus(source, table))
    assert listing["corpus"] == "own"
    assert [(u["text"], u["speaker"], u["emotion"]) for u in listing["utterances"]] == [
        ("Sit down.", speaker, emotion),
        ("Go on.", speaker, emotion),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "a|Sit down.|Sit down.\nb|Go on now.|happy\n",
        "a,Sit down.,Sit down.\nb,Yes, of course.\n",
        "file,text,emotion,notes\na,Sit down.,neutral\nb,Yes, of course.,neutral\n",
    ],
)
def test_text_is_not_taken_from_the_wrong_cell(source, table):
    listing, error = run_check(write_table_corpus(source, table))
    assert [clip["text"] for clip in listing["utterances"]] == ["Sit down."]
    assert "metadata.csv" in error


def test_multi_line_cell_in_ljspeech_layout_is_read_whole(source):
    listing, _ = run_check(write_table_corpus(source, 'a,"Sit down\nnow."\nb,Go on.\n'))
    assert [clip["text"] for clip in listing["utterances"]] == ["Sit down now.", "Go on."]


def test_pipe_table_is_unquoted_and_a_wrapped_line_is_refused(source):
    listing, _ = run_check(write_table_corpus(source, 'a|"Say ""go""."\nb|"Go on."\n'))
    assert [clip["text"] for clip in listing["utterances"]] == ['Say "go".', '"Go on."']
    write_table_corpus(source, "a|Sit down\nover there.\nb|Go on.\n")
    assert "Row 2 of metadata.csv" in str(CliRunner().invoke(app, ["check", str(source)]).exception)


def test_spellings_of_one_speaker_are_merged(source):
    table = "file,text,speaker\na,Sit down.,Ana\nb,Go on.,ana.\n"
    listing, _ = run_check(write_table_corpus(source, table))
    assert {clip["speaker"] for clip in listing["utterances"]} == {"Ana"}


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"emotions": ["neutral"]}, "at least one other emotion"),
        ({"emotions": ["neutral"], "words": ["dog"]}, "too few different sentences"),
        ({"emotions": ["AudioWAV", "AudioMP3"]}, "no neutral training clips"),
    ],
)
def test_corpus_that_cannot_be_trained_on_fails(source, layout, message):
    listing, error = run_check(write_own_corpus(source, **layout))
    assert listing["utterances"]
    assert message in str(error)


def test_published_corpus_of_one_clip_fails(source):
    write_tone(source / "OAF_dog_neutral.wav")
    assert run_check(source)[1]


def test_corpus_of_git_lfs_pointers_fails_with_the_remedy(source):
    (source / "neutral").mkdir(parents=True)
    (source / "neutral/a.wav").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in str(run_check(source)[1])


def test_clip_too_short_for_its_text_fails_check_and_doctor(source, monkeypatch):
    write_tone(write_own_corpus(source) / "happy/dog.wav", seconds=0.2)
    (source / "happy/dog.txt").write_text("This sentence has far too many words to fit.")
    assert "happy/dog.wav: too short for its text" in str(run_check(source)[1])
    activate("my_voice", read_experiment("my_voice", source), source)
    monkeypatch.setattr(doctor, "_download", lambda *_: "skipped")
    finding = next(finding for finding in doctor.examine() if finding.subject == "main corpus")
    assert not finding.sound
    assert "happy/dog.wav: too short for its text" in finding.message


def test_text_too_long_for_kokoro_fails(source):
    write_own_corpus(source)
    for word in ("dog", "cat", "pig", "hen"):
        write_tone(source / f"neutral/{word}.wav", seconds=15)
        (source / f"neutral/{word}.txt").write_text(f"The {word} ran off. " * 32)
    assert "too many for Kokoro" in str(run_check(source)[1])


def test_workspace_parameters_decide_the_result(source):
    write_own_corpus(source, emotions=["neutral"])
    params = read_experiment("my_voice", source)
    systems = {"kokoro_base": params.systems["kokoro_base"]}
    activate("my_voice", params.model_copy(update={"systems": systems}), source)
    assert run_check(source)[1] is None


def test_every_media_file_is_read_or_listed(source):
    write_own_corpus(source)
    for name in ("a.mov", "b.3gp", "c.amr", "d.dss"):
        (source / "happy" / name).write_bytes(b"not audio")
    (source / "happy/e.wav").symlink_to("missing.wav")
    (source / "sad").symlink_to("unmounted")
    listing, error = run_check(source)
    expected = {"happy/a.mov", "happy/b.3gp", "happy/c.amr", "happy/d.dss", "happy/e.wav", "sad"}
    assert get_reasons(listing).keys() == expected
    assert error


def test_link_cycle_is_not_followed(source):
    (write_own_corpus(source) / "happy/all").symlink_to(source)
    assert not run_check(source)[0]["left_out"]


def test_latin_1_file_name_gets_a_remedy_that_works(source):
    clip = write_own_corpus(source) / "happy/dog.wav"
    misnamed = clip.rename(clip.with_stem(os.fsdecode(b"caf\xe9")))
    assert r"happy/caf\xe9.wav: its name is not valid UTF-8; rename it" in str(run_check(source)[1])
    misnamed.rename(clip.with_stem("café"))
    assert not run_check(source)[0]["left_out"]


def test_conflicting_or_misencoded_sidecars_are_listed(source):
    write_own_corpus(source)
    (source / "happy/dog.lab").write_text("Another text.")
    (source / "happy/cat.txt").write_bytes("It’s here.".encode("mac_roman"))
    (source / "happy/pig.txt").rename(source / "happy/pig.txt.txt")
    listing, _ = run_check(source)
    assert get_reasons(listing).keys() == {"happy/dog.wav", "happy/cat.wav"}
    assert all(clip["text"] for clip in listing["utterances"])


def test_absolute_path_in_table_stays_out_of_the_results(source, tmp_path):
    table = f"file,text,emotion\na.wav,Go.,neutral\n{tmp_path}/other/c.wav,Sit.,neutral\n"
    settings = CorpusSettings(name="own", max_left_out=1)
    write_table_corpus(source, table)
    output = run_step(corpus_step, tmp_path / "out", source=source, settings=settings)
    assert str(tmp_path) not in (output / "left_out.jsonl").read_text()
