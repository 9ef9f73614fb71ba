"""Real results beyond one workspace: DVC's remotes and experiments, and a tracking server."""

import os
import re
import shutil
import signal
import socket
from contextlib import contextmanager, suppress

import pytest
import requests
from mlflow import MlflowClient

import affetto
from affetto.files import read_json
from tests.system.cluster import wait_for
from tests.workspaces import Workspace

pytestmark = pytest.mark.slow
STEPS = "systems.matcha_dtrf.training.steps"


@pytest.fixture
def copy(miniature, tmp_path):
    return Workspace(shutil.copytree(miniature.root, tmp_path / "copy"))


def test_a_fresh_clone_pulls_voices_that_speak_and_has_nothing_to_do(copy, miniature, tmp_path):
    assert "Done in" not in copy.run("dvc", "repro")
    assert "emotion_uar" in copy.run("dvc", "metrics", "show")
    copy.run("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    copy.run("dvc", "push")
    copy.commit()
    copy.run("git", "clone", "--quiet", ".", "../clone")
    clone = Workspace(
        tmp_path / "clone", HF_HUB_OFFLINE="1", XDG_CACHE_HOME=str(tmp_path / "empty")
    )
    clone.run("dvc", "pull")
    assert "Nothing to be done" in clone.run("affetto", "run")
    assert clone.run("dvc", "repro").count("didn't change, skipping") == 3
    pulled, trained = (
        affetto.load(folder / "results/voices/matcha_dtrf").say("You came back.", emotion="sad")
        for folder in (clone, miniature)
    )
    assert pulled.seconds > 0.5
    assert (pulled.audio == trained.audio).all()


def test_diff_takes_commits_experiments_and_mlflow_runs(miniature, copy):
    copy.run("dvc", "repro")
    copy.commit()
    runs = read_json(copy / "results/evaluation/track/runs.json")
    copy.run("dvc", "exp", "run", "--name", "fewer", "-S", "scoring.speaker.references=1")
    shown = copy.run("affetto", "diff", "HEAD", "fewer")
    assert re.search(r"scoring.speaker.references +20 +1\n", shown)
    assert re.search(r"matcha_dtrf +wer +(\S+) +\1 +\+0.000 \(-0.\d+ to \+0.\d+\)", shown)
    assert re.search(r"matcha_dtrf +speaker_similarity .* [+-]0.\d*[1-9]", shown)
    assert "Note: speaker_similarity was scored differently, in its speaker.references." in shown
    assert re.search(r"scoring.speaker.references +20 +1\n", copy.run("affetto", "diff", "HEAD"))
    assert "'HEAD~' is no commit or DVC experiment with" in copy.run(
        "affetto", "diff", "HEAD~", fails=True
    )

    shown = miniature.run("affetto", "diff", runs["matcha_base"], runs["matcha_dtrf"])
    assert re.search(r"training.steps +None +30\n", shown)
    assert "matcha_base → matcha_dtrf  emotion_uar" in shown
    assert "Note" not in shown
    # The experiment logged another evaluation, so the first one is unchanged in both stores.
    assert "are the same" in copy.run("affetto", "diff", runs["matcha_dtrf"], "HEAD")
    assert "are the same" in miniature.run("affetto", "diff", runs["matcha_dtrf"])
    assert "MLflow has no scored run" in miniature.run("affetto", "diff", "0" * 32, fails=True)


@contextmanager
def server(home, port):
    def is_up():
        assert process.poll() is None, process.communicate()[0]
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=30).ok

    command = ["mlflow", "server", "--port", port, "--workers", 1, "--uvicorn-opts=--no-access-log"]
    process = Workspace(home, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false").start(*command)
    try:
        wait_for(is_up, 120)
        yield MlflowClient(f"http://127.0.0.1:{port}")
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_training_logs_to_a_server_as_it_goes_and_outlives_it(copy, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (copy / "config/site.yaml").write_text(f"tracking_uri: http://127.0.0.1:{port}")
    copy.set({STEPS: 150, "systems.matcha_dtrf.training.validate_every": 75})

    def live_runs():
        found = client.get_experiment_by_name("demo")
        runs = client.search_runs([found.experiment_id]) if found else []
        return [run for run in runs if "train.loss" in run.data.metrics]

    with server(tmp_path / "server", port) as client:
        training = copy.start("affetto", "run", "--until", "train")
        (live,) = wait_for(live_runs, 120)
        assert live.info.status == "RUNNING"
    output = training.communicate()[0]
    assert training.returncode == 0, output
    assert output.count("MLflow is not answering, and training goes on") == 1

    with server(tmp_path / "server", port) as client:
        copy.run("affetto", "run")
        runs = {run.info.run_name: run for run in live_runs()}
        assert runs.keys() == {"matcha_base", "matcha_dtrf"}
        run = runs["matcha_dtrf"]
        assert (run.info.run_id, run.info.status) == (live.info.run_id, "FINISHED")
        steps = [point.step for point in client.get_metric_history(run.info.run_id, "train.loss")]
        history = read_json(copy / "results/training/systems/matcha_dtrf/training.json")["history"]
        assert sorted(steps) == [row["step"] for row in history[1:]]
        run_ids = read_json(copy / "results/evaluation/track/runs.json")
        evaluation = client.get_run(run_ids["matcha_dtrf"])
        assert evaluation.data.tags["mlflow.parentRunId"] == run.info.run_id
        assert "wer" in evaluation.data.metrics
        assert "wer" not in run.data.metrics
