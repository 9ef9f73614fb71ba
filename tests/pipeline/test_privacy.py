"""Corpus audio and listeners' data in git and DVC. test_my_voice.py searches a real run for them."""

import re
import shutil
from collections import Counter

from affetto.files import sha256
from tests.pipeline.conftest import Lab
from tests.pipeline.test_provenance import read_stamp
from tests.pipeline.test_staleness import ONE_BRANCH, STEPS

AUDIO = "results/data/features/main/audio.bin"
RATINGS = "listener,clip,system,rating,comment\nA1WORKER,c1,base,3,call me\n"
FORMAT_1_EXPORT = (
    "\ufefflistener,clip,system,question,value,emotion,against,choice,repeat,comment,audio,code,"
    "fault\r\n1 A1WORKER,c1,base,naturalness,3.0,,,,False,call me,,,\r\n"
)


def count_pushed_audio_files(lab):
    shutil.rmtree(lab.home / "remote", ignore_errors=True)
    lab.run("dvc", "remote", "add", "--force", "--default", "store", lab.home / "remote")
    lab.run("dvc", "push")
    paths = [path for path in (lab.home / "remote").rglob("*") if path.is_file()]
    return sum(path.read_bytes().startswith(b"corpus audio") for path in paths)


def test_corpus_audio_is_pushed_only_with_the_setting(lab):
    (lab / ".dvcignore").write_text("*.bak")  # as in a workspace of format 1, with a user's line
    lab.set({"share.corpus_audio": True})
    lab.repro()
    assert count_pushed_audio_files(lab) == 1
    lab.set({"share": ...})
    lab.repro()
    assert count_pushed_audio_files(lab) == 0
    assert (lab / AUDIO).exists()
    assert (lab / ".dvcignore").read_text().startswith("*.bak\n")


def test_clone_rebuilds_corpus_audio_when_a_job_reads_it(lab):
    count_pushed_audio_files(lab)
    lab.commit()
    lab.run("git", "clone", "--quiet", ".", "../clone")
    clone = Lab(lab.home, "clone")
    clone.run("dvc", "pull")
    clone.set({STEPS: 11})
    (lab.home / "upgrade-features").touch()
    assert clone.snakemake("--until", "train", fails=True) == Counter(features=1)
    assert "affetto run -R features" in clone.output

    (lab.home / "upgrade-features").unlink()
    (lab.home / "other-cpu").touch()
    assert clone.snakemake() == ONE_BRANCH + Counter(features=1)
    assert read_stamp((clone / AUDIO).parent)["outputs"]["audio.bin"] == sha256(clone / AUDIO)
    assert not clone.snakemake()


def test_corpus_audio_from_another_commit_is_never_trained_on(lab):
    original_audio = (lab / AUDIO).read_text()
    lab.set({"corpus.emotions": ["neutral", "sad"]})
    lab.snakemake("--until", "features")
    lab.run("git", "checkout", "params.yaml")
    lab.run("dvc", "checkout", "--force")
    assert (lab / AUDIO).read_text() != original_audio
    lab.set({STEPS: 11})
    assert lab.snakemake("--until", "train") == Counter(features=1, train=1)
    assert (lab / AUDIO).read_text() == original_audio
    assert not (lab / ".affetto/displaced").exists()


def test_changes_to_private_files_that_were_committed_earlier_stop_the_run(lab):
    (lab / "batch.csv").write_text(RATINGS)
    (lab / "export.csv").write_text(FORMAT_1_EXPORT)
    (lab / "notes.csv").write_text("topic,note\n")
    lab.run("affetto", "listen", "crowd", "--import", "batch.csv", "--design", "mos")
    shutil.copytree(lab.home / "corpora/tess", lab / "data/my [tess]")
    (lab / "config/site.yaml").write_text("corpus_paths: {tess: 'data/my [tess]'}")
    private = ["batch.csv", "export.csv", "listening/crowd/original.csv", "data/my [tess]/clip.wav"]
    lab.run("git", "--literal-pathspecs", "add", "--force", *private)
    lab.commit()

    assert "Note: git tracks private files" in lab.run("affetto", "keys")
    assert "Error: git tracks" in lab.run("affetto", "listen", "crowd", fails=True)
    (lab / private[-1]).write_text("recorded again")
    message = lab.run("dvc", "repro", fails=True)
    lab.run("sh", "-c", re.search("`(git rm .*?)`", message)[1])
    assert not lab.run("affetto", "keys")
    lab.commit()
    tracked = set(lab.run("git", "ls-files").splitlines())
    assert not tracked & {*private, "listening/crowd/test.json"}
    assert "notes.csv" in tracked
    assert all((lab / name).exists() for name in private)

    lab.set({"share.listening_tests": True})
    lab.run("affetto", "keys")
    lab.commit()
    assert "listening/crowd/original.csv" in lab.run("git", "ls-files")
