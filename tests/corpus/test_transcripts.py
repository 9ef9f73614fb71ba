"""`transcripts.csv` through the planned corpus and transcribe jobs, with a stub for Whisper."""

import csv
import shutil
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest

from affetto.corpus.manifest import read_manifest
from affetto.errors import AffettoError
from affetto.pipeline.creation import activate, read_experiment
from affetto.pipeline.plan import Plan
from affetto.pipeline.stamps import describe_run, write_stamp
from affetto.pipeline.workspace import SITE
from tests.corpora import write_tone
from tests.workspaces import run_step

TABLE = Path("transcripts.csv")
WHISPER_TEXTS = {1: "Say, the bird.", 2: "=1+1", 3: "'Tis new."}  # by the clip's seconds


@pytest.fixture
def source(tmp_path, monkeypatch):
    def recognise(clips):
        return [WHISPER_TEXTS[round(clip.seconds)] for clip in clips]

    whisper = SimpleNamespace(Recogniser=lambda model: recognise)
    monkeypatch.setitem(sys.modules, "affetto.scoring.whisper", whisper)
    directory = tmp_path / "recordings"
    write_tone(directory / "neutral/a.wav", seconds=1)
    write_tone(directory / "neutral/b.wav", seconds=2)
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    monkeypatch.delenv("AFFETTO_CORPORA", raising=False)
    activate("my_voice", read_experiment("my_voice", directory), directory)
    return directory


def get_keys():
    return {name: job.key for name, job in Plan.active().jobs.items()}


def run_transcription():
    """Return the text of each clip, and check that the run leaves its own keys valid."""
    keys = get_keys()
    jobs = Plan.active().jobs
    for job in (jobs["corpus", "main"], jobs["transcribe", ""]):
        shutil.rmtree(job.folder, ignore_errors=True)
        run_step(resolve_name(job.body), job.folder, **job.step_arguments())
        write_stamp(job, job.folder, describe_run(job, "lineage", {}))
    assert get_keys() == keys
    return [clip.text for clip in read_manifest(job.folder)]


def read_cells(separator=","):
    with TABLE.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def correct_first(old, new):
    TABLE.write_bytes(TABLE.read_bytes().replace(old.encode(), new.encode(), 1))


def test_whisper_text_is_escaped_and_is_not_a_correction(source):
    assert run_transcription() == ["Say, the bird.", "=1+1"]
    assert read_cells()[2][1] == "'=1+1"
    content = TABLE.read_bytes()
    assert run_transcription() == ["Say, the bird.", "=1+1"]
    assert TABLE.read_bytes() == content


def test_correction_applies_only_to_the_audio_it_was_made_for(source):
    run_transcription()
    correct_first("bird", "word")
    assert run_transcription()[0] == "Say, the word."
    write_tone(source / "neutral/a.wav", seconds=3)
    assert run_transcription()[0] == "'Tis new."
    correct_first("new", "newer")
    assert run_transcription()[0] == "'Tis newer."
    write_tone(source / "neutral/a.wav", seconds=1)
    assert run_transcription()[0] == "Say, the word."


def test_correction_follows_a_renamed_file(source):
    run_transcription()
    correct_first("bird", "word")
    (source / "neutral/a.wav").rename(source / "neutral/c.wav")
    assert run_transcription() == ["=1+1", "Say, the word."]


def test_table_without_hashes_keeps_its_corrections_and_gains_hashes(source):
    TABLE.write_text(
        "file,text,heard_by_whisper\nneutral/a.wav,Corrected.,Old.\nneutral/b.wav,Same.,Same.\n"
        "neutral/z.wav,Deleted clip.,Old.\n"
    )
    assert run_transcription() == ["Corrected.", "=1+1"]
    for name in ("a", "z"):
        write_tone(source / f"neutral/{name}.wav", seconds=3)
    assert run_transcription() == ["'Tis new.", "=1+1", "'Tis new."]
    assert {"Corrected.", "Deleted clip."} <= {row[1] for row in read_cells()}


def test_rewriting_keeps_the_users_columns_order_and_title(source):
    TABLE.write_text(
        'Session 1\nNotes;file;text;heard_by_whisper\n"two\nlines";neutral/b.wav;Café.;Old.\n'
        "=A1;;;\n",
        encoding="cp1252",
    )
    assert run_transcription() == ["Say, the bird.", "Café."]
    assert [row[:4] for row in read_cells(";")] == [
        ["Session 1"],
        ["Notes", "file", "text", "heard_by_whisper"],
        ["two\nlines", "neutral/b.wav", "Café.", "Old."],
        ["=A1", "", "", ""],
        ["", "neutral/a.wav", "Say, the bird.", "Say, the bird."],
    ]


def test_clone_without_the_corpus_has_the_same_keys(source):
    run_transcription()
    correct_first("bird", "word")
    run_transcription()
    keys = get_keys()
    shutil.rmtree(source)
    shutil.rmtree(".affetto")
    SITE.unlink()
    assert get_keys() == keys


def test_unquoted_comma_in_a_correction_names_the_row(source):
    TABLE.write_text("file,text,heard_by_whisper,notes\nneutral/a.wav,Yes, of course.,Old.\n")
    with pytest.raises(AffettoError, match="Row 2 of transcripts.csv"):
        get_keys()
