"""What reruns, and what does not, through real Snakemake and DVC."""

import json
import os
import shutil
import signal
from collections import Counter

import pytest

from tests.pipeline.conftest import Lab

STEPS = "systems.matcha_dtrf.training.steps"
REPORTING = Counter(report=1, track=1)
SCORING = REPORTING + Counter(score=4)
ONE_BRANCH = REPORTING + Counter(train=1, voice=1, synthesise=1, score=1)
WHISPER_SMALL = {"scoring.recogniser": "openai/whisper-small"}


def append(path, text):
    path.write_text(path.read_text() + text)


def test_dvc_after_snakemake_redoes_nothing(finished_lab, lab):
    assert finished_lab.first_run["train"] == 2
    assert not finished_lab.first_repro
    assert not lab.snakemake()
    assert "Nothing to be done" in lab.output
    assert not lab.repro()
    assert lab.output.count("didn't change, skipping") == 3


def test_one_systems_parameter_reruns_that_branch_and_dvc_shows_the_differences(lab):
    lab.set({STEPS: 11})
    assert lab.repro() == ONE_BRANCH
    (name, change), *others = json.loads(lab.run("dvc", "params", "diff", "--json"))[
        "params.yaml"
    ].items()
    assert (name, change["new"], others) == (STEPS, 11, [])
    metrics = json.loads(lab.run("dvc", "metrics", "diff", "--json"))["results/report/metrics.json"]
    assert metrics["matcha_dtrf.wer.value"]["diff"] != 0
    plots = json.loads(lab.run("dvc", "plots", "diff", "--json"))["data"]
    assert [sorted(plot[0]["revisions"]) for plot in plots.values()] == [["HEAD", "workspace"]]


def test_an_old_commit_then_a_parameter_change_gives_the_right_results(lab):
    lab.set({STEPS: 11})
    lab.repro()
    expected = lab.results()
    lab.commit()
    lab.run("git", "checkout", "--quiet", "HEAD~")
    lab.run("dvc", "checkout")
    assert lab.results() != expected
    lab.set({STEPS: 11})
    assert lab.repro() == ONE_BRANCH - Counter(train=1, voice=1)
    assert lab.results() == expected


def test_edited_code_reruns_only_the_steps_that_import_it(lab):
    append(lab.package / "backbones/layers.py", "# only a comment\n")
    append(lab.package / "corpus/arctic.py", "UNUSED_READER = 1\n")
    assert not lab.snakemake()
    append(lab.package / "scoring/recognition.py", "EDITED = 1\n")
    assert lab.repro() == SCORING
    append(lab.package / "adapters/matcha/dtrf.py", "EDITED = 1\n")
    assert lab.snakemake() == ONE_BRANCH + ONE_BRANCH - REPORTING


@pytest.mark.parametrize("tool", ["snakemake", "repro"])
def test_a_removed_system_is_gone_and_comes_back_untrained(lab, tool):
    before = lab.results()
    lab.set({"systems.other": ...})
    assert getattr(lab, tool)() == REPORTING
    assert not list(lab.root.glob("results/**/other"))
    lab.run("git", "checkout", "params.yaml")
    assert lab.snakemake() == REPORTING + Counter(synthesise=1, score=1)
    assert lab.results() == before


def test_a_fresh_clone_with_no_corpus_pulls_and_redoes_only_what_changes(lab):
    lab.run("dvc", "remote", "add", "--default", "store", lab.home / "remote")
    lab.run("dvc", "push")
    lab.commit()
    lab.run("git", "clone", "--quiet", ".", "../clone")
    (lab.home / "corpora").rename(lab.home / "elsewhere")
    clone = Lab(lab.home, "clone")
    clone.run("dvc", "pull")
    assert not clone.repro()
    assert not clone.snakemake()
    clone.set({"scoring.bootstrap": 200})
    assert clone.repro() == REPORTING
    clone.set({STEPS: 11})
    assert not clone.snakemake(fails=True)  # training reads corpus audio, which was not pushed
    assert "The corpus 'tess' is not on this machine" in clone.output
    (lab.home / "elsewhere").rename(lab.home / "corpora")
    clone.set(WHISPER_SMALL)
    assert clone.snakemake() == SCORING + Counter(
        download=1, features=1, train=1, voice=1, synthesise=1
    )
    clone.run("git", "checkout", "params.yaml")
    assert "train" not in clone.snakemake()  # the pulled model was kept, too
    assert clone.results() == lab.results()


def test_dvc_experiments(lab):
    before = lab.results()
    assert lab.ran("dvc", "exp", "run", "--temp", "-n", "eleven", "-S", f"{STEPS}=11") == ONE_BRANCH
    assert lab.results() == before
    assert lab.ran("dvc", "exp", "run", "-n", "twelve", "-S", f"{STEPS}=12") == ONE_BRANCH
    twelve = lab.results()
    lab.run("dvc", "exp", "apply", "eleven")
    assert lab.results() not in (before, twelve)
    assert not lab.snakemake()
    differences = json.loads(lab.run("dvc", "exp", "diff", "--json", "eleven", "twelve"))
    assert differences["params"]["params.yaml"] == {STEPS: {"old": 11, "new": 12, "diff": 1}}
    assert differences["metrics"]


def test_edited_raw_data_reruns_everything_downstream(finished_lab, lab):
    clip = lab.home / "corpora/tess/clip.wav"
    assert not lab.snakemake()
    times = clip.stat()
    clip.write_text("SPEECH")
    os.utime(clip, ns=(times.st_atime_ns, times.st_mtime_ns))  # the same size and time
    assert lab.repro() == finished_lab.first_run - Counter(download=9, vocoder=1, backbone=1)


def test_forcing_a_rule_retrains_it_and_reruns_everything_downstream(lab):
    # The voices are restored, since this training gives the same weights again.
    assert lab.snakemake("-R", "train") == REPORTING + Counter(train=2, synthesise=2, score=2)
    assert len(list(lab.root.glob(".affetto/models/train-*"))) == 4


def test_a_deleted_folder_reruns_everything_downstream(lab):
    before = lab.results()
    shutil.rmtree(lab / "results/data/anchor")
    assert lab.repro() == SCORING + Counter(anchor=1, synthesise=2)
    assert lab.output.count("Restoring the model") == 4
    assert lab.results() == before


def test_a_corrupted_output_is_refused(lab):
    lock = (lab / "dvc.lock").read_text()
    (lab / "results/training/adapt/result.txt").write_text("damaged")
    assert not lab.repro(fails=True)
    assert "results/training/adapt/result.txt is missing, or was changed" in lab.output
    assert (lab / "dvc.lock").read_text() == lock
    lab.set({STEPS: 11})
    assert not lab.snakemake(fails=True)
    shutil.rmtree(lab / "results/training/adapt")  # as the message advises
    assert "adapt" not in lab.snakemake()


def test_a_job_refuses_parameters_edited_while_it_waited(lab):
    lab.set({STEPS: 11})
    process = lab.start_and_hold("train", "snakemake", "--cores", "2")
    lab.set({STEPS: 12})
    lab.release("train")
    assert "changed while this job waited" in process.communicate()[0]
    assert process.returncode
    assert lab.snakemake() == ONE_BRANCH


def test_a_killed_run_recovers_after_unlock(lab):
    lab.set({STEPS: 11})
    process = lab.start_and_hold("train", "snakemake", "--cores", "2")
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    lab.release("train")
    lab.snakemake("--unlock")
    assert lab.repro() == ONE_BRANCH


def test_a_job_and_its_replacement_write_once(lab):
    lab.set({STEPS: 11})
    lab.run("affetto", "keys")
    key = json.loads((lab / "results/keys/training.json").read_text())["train matcha_dtrf"]
    job = [
        "python",
        "../workflow/scripts/run_job.py",
        f"results/training/systems/matcha_dtrf/{key}.done",
        "log",
        "1",
    ]
    (lab.home / "ran").write_text("")
    processes = [lab.start_and_hold("train", *job), lab.start(*job)]
    with pytest.raises(Exception, match="timed out"):
        processes[1].wait(2)
    lab.release("train")
    assert [process.communicate() and process.returncode for process in processes] == [0, 0]
    assert (lab.home / "ran").read_text() == "train\n"
