"""A result belongs to the exact inputs that produced it, and survives an interrupted run."""

import json
import os
import signal
import subprocess
from collections import Counter

import pytest

from tests.pipeline.test_staleness import ONE_BRANCH, STEPS, append

TRAINED = "results/training/systems/matcha_dtrf"


def read_stamp(directory):
    (path,) = directory.glob("*.done")
    return json.loads(path.read_text())


def test_stored_model_is_reused_only_for_inputs_with_the_same_content(lab):
    original_results = lab.results()
    (lab.home / "upgrade-features").touch()
    step_counts = lab.snakemake("-R", "features", "--until", "train")
    assert (step_counts["adapt"], step_counts["train"]) == (1, 2)
    (lab.home / "upgrade-features").unlink()
    assert not lab.snakemake("-R", "features", "--until", "train").keys() & {"adapt", "train"}
    assert lab.results() == original_results


@pytest.mark.parametrize("options", [[], ["--rerun-incomplete"]])
def test_model_that_finished_after_snakemake_was_killed_is_kept(lab, options):
    lab.set({STEPS: 11})
    previous_id = read_stamp(lab / TRAINED)["id"]
    process = lab.start_and_hold("train", "affetto", "run")
    os.kill(process.pid, signal.SIGKILL)
    lab.release("train")
    process.communicate()  # returns when the job, which shares the pipe, has finished
    finished_id = read_stamp(lab / TRAINED)["id"]
    assert finished_id != previous_id
    lab.run("affetto", "run", "--unlock")
    assert lab.ran("affetto", "run", *options) == ONE_BRANCH - Counter(train=1)
    assert read_stamp(lab / TRAINED)["id"] == finished_id


@pytest.mark.system
def test_model_is_kept_when_the_disk_fills_before_it_reaches_the_results(lab):
    (lab / TRAINED).rename(lab.home / "moved")
    (lab / TRAINED).mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "none", lab / TRAINED], check=True)
    try:
        (lab / TRAINED / "filler").write_bytes(bytes(64 * 1024))
        lab.set({STEPS: 11})
        assert lab.ran("affetto", "run", fails=True) == Counter(train=1)
        assert "No space left on device" in lab.output
        assert "Traceback" not in lab.output
        (lab / TRAINED / "filler").unlink()
        assert lab.ran("affetto", "run") == ONE_BRANCH - Counter(train=1)
    finally:
        subprocess.run(["umount", lab / TRAINED], check=True)


def test_edited_config_gives_the_command_that_applies_it(lab):
    append(lab / "config/tess.yaml", "# only a comment\n")
    assert "affetto use" not in lab.run("affetto", "diff")
    append(lab / "config/tess.yaml", "shard_size: 7\n")
    for command in ("run", "diff", "keys"):
        assert "run `affetto use tess`" in lab.run("affetto", command)
    lab.run("affetto", "use", "tess")
    (lab.home / "corpora/arctic").mkdir()
    (lab.home / "corpora/arctic/clip.wav").write_text("speech")
    assert "affetto use" not in lab.run("affetto", "diff")


def test_stamp_records_uncommitted_changes(lab):
    lab.set({STEPS: 11})
    lab.snakemake("--until", "train")
    stamp = read_stamp(lab / TRAINED)
    assert (stamp["commit"], stamp["dirty"]) == (lab.run("git", "rev-parse", "HEAD").strip(), True)
    commit = lab.commit()
    append(lab / "dvc.lock", "\n")
    lab.snakemake("--until", "voice")
    stamp = read_stamp(lab / "results/voices/matcha_dtrf")
    assert (stamp["commit"], stamp["dirty"]) == (commit, False)
