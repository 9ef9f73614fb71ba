"""Runs and commands delete or replace only unchanged files that Affetto wrote."""

import io
import shutil
import tarfile
import time

import pytest

from affetto.downloads.archives import _unpack
from tests.pipeline.test_staleness import STEPS, append
from tests.workspaces import Workspace


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


def test_run_keeps_copied_added_and_edited_files_under_results(lab):
    voices = lab / "results/voices"
    shutil.copytree(voices / "matcha_dtrf", voices / "my_best")
    for name in ("my_best", "matcha_dtrf", "other"):
        (voices / name / "notes.md").write_text(f"notes on {name}")
    (voices / "other/result.txt").write_text("edited voice")
    (lab / "results/report/metrics.json").write_text("edited metrics")
    copied_files = read_files(voices / "my_best")
    lab.set({STEPS: 11, "systems.other": ...})
    assert "my_best" not in lab.run("affetto", "diff")

    assert lab.snakemake()["voice"] == 1
    assert read_files(voices / "my_best") == copied_files
    assert (voices / "matcha_dtrf/notes.md").read_text() == "notes on matcha_dtrf"
    assert (voices / "matcha_dtrf/result.txt").read_bytes() != copied_files["result.txt"]
    assert read_files(voices / "other") == {
        "notes.md": b"notes on other",
        "result.txt": b"edited voice",
    }
    (displaced,) = lab.root.glob(".affetto/displaced/*")
    assert read_files(displaced) == {"results/report/metrics.json": b"edited metrics"}
    assert displaced.name in lab.output


@pytest.mark.parametrize("name", ["voices/matcha_dtrf/result.txt", "data/features/main/audio.bin"])
def test_truncated_result_is_detected_when_nothing_is_stale(lab, name):
    (lab / "results" / name).write_text("")
    for command in ("run", "diff"):
        assert f"{name} is missing, or was changed" in lab.run("affetto", command, fails=True)


def test_gc_keeps_active_models_when_the_corpus_looks_different(lab):
    lab.set({STEPS: 11})
    (lab.home / "fail-train").touch()
    lab.snakemake(fails=True)
    stored_files = read_files(lab / ".affetto/models")
    (checkpoint,) = lab.root.glob(".affetto/checkpoints/*")
    (lab.home / "corpora/tess/another.wav").write_text("more speech")
    lab.run("affetto", "gc", "--yes")
    (lab.home / "corpora").rename(lab.home / "unmounted")
    (lab.home / "corpora/tess").mkdir(parents=True)
    assert "Mount its disk" in lab.run("affetto", "gc", "--yes", fails=True)
    assert read_files(lab / ".affetto/models") == stored_files
    assert checkpoint.exists()


def test_gc_keeps_user_files_in_the_store(lab):
    lab.set({"systems.other": ...})
    lab.snakemake()
    entry = next(
        path
        for path in lab.root.glob(".affetto/models/voice-*/*.done")
        if "voice other" in path.read_text()
    ).parent
    (entry / "notes.md").write_text("the best one")
    shutil.copytree(entry, lab / ".affetto/models/favourite")
    assert "Deleted 1." in lab.run("affetto", "gc", "--yes")
    assert (entry / "result.txt").exists()
    assert (lab / ".affetto/models/favourite/notes.md").exists()


@pytest.mark.parametrize(
    "site",
    [
        "# ask Ana first\nthreads: 4  # the queue's limit\ncorpus_paths:\n  tess: '~/tess'  # slow\n",
        "# ask Ana first\n# threads: 4",
    ],
)
def test_use_keeps_comments_in_site_settings(tmp_path, site):
    workspace = Workspace(tmp_path / "workspace")
    workspace.run("affetto", "init", ".")
    (workspace / "config/site.yaml").write_text(site)
    (tmp_path / "recordings").mkdir()
    workspace.run("affetto", "use", "my_voice", "--corpus", "../recordings")
    content = (workspace / "config/site.yaml").read_text()
    assert content.startswith(site)
    assert content.endswith(f"\n  own: {tmp_path / 'recordings'}\n")


@pytest.mark.parametrize("directory", [".", "voice"])
def test_init_refuses_a_workspace_among_the_recordings(tmp_path, directory):
    recordings = Workspace(tmp_path / "recordings")
    command = "affetto", "init", directory, "--experiment", "my_voice", "--corpus", "."
    assert "inside the corpus" in recordings.run(*command, fails=True)
    assert not list(recordings.root.iterdir())


def test_no_file_looks_older_than_it_is(lab, tmp_path):
    """A scratch file system deletes by modification time."""
    append(lab.package / "scoring/recognition.py", "EDITED = 1\n")
    lab.set({STEPS: 11})
    lab.snakemake("--until", "train")
    for directory in (".affetto/models", "../slurm", "../config"):
        lab.run("find", directory, "-exec", "touch", "-d", "2 months ago", "{}", "+")
    lab.run("git", "checkout", "params.yaml")
    assert "train" not in lab.snakemake()
    lab.run("affetto", "init", "../new")
    assert lab.run("find", "results", "../new", "-type", "f", "-mtime", "+30") == ""


def test_unpacked_corpus_is_dated_when_it_was_unpacked(tmp_path):
    with tarfile.open(tmp_path / "corpus.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("clip.wav"), io.BytesIO())
    _unpack(tmp_path / "corpus.tar", tmp_path / "corpus")
    assert time.time() - (tmp_path / "corpus/clip.wav").stat().st_mtime < 3600
