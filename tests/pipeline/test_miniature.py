"""One real run of every rule."""

import json
import multiprocessing
import os
import shutil
import signal
import time

import numpy as np
import pytest
from mlflow import MlflowClient
from typer.testing import CliRunner

import affetto
from affetto.cli.main import app
from affetto.corpus.manifest import read_manifest
from affetto.files import read_json, read_rows
from affetto.pipeline.tracking import EvaluationRun, ModelRun, log_runs
from tests.workspaces import Workspace

METRICS = {
    "emotion_uar",
    "emotion_confidence",
    "emotion_uar_prosody",
    "emotion_cosine",
    "speaker_similarity",
    "wer",
}


def test_every_system_has_every_metric_with_its_interval(miniature):
    metrics = read_json(miniature / "results/report/metrics.json")
    assert list(metrics) == ["recordings", "matcha_base", "matcha_dtrf"]
    for system in metrics.values():
        assert system.keys() == METRICS
        assert all(m["low"] <= m["value"] <= m["high"] for m in system.values())
    assert metrics["recordings"]["wer"]["value"] < 0.3
    assert (
        len(read_rows(miniature / "results/evaluation/scores/matcha_dtrf/scores.jsonl"))
        == 4 * 2 + 1
    )


def test_strength_zero_gives_the_base_systems_very_files(miniature):
    synthesis = miniature / "results/evaluation/synthesis"
    base, zero, one = (
        [file.read_bytes() for file in sorted((synthesis / folder).iterdir())]
        for folder in ("matcha_base/test", "matcha_dtrf/test_strength_0.0", "matcha_dtrf/test")
    )
    assert zero == base
    assert len({*one, *base}) == 5


def test_only_training_and_validation_clips_are_embedded(miniature):
    learnt = read_manifest(miniature / "results/data/split/main", "train", "validation")
    assert list(read_json(miniature / "results/data/embed/main/embeddings.json")["spans"]) == [
        c.id for c in learnt
    ]


def test_a_voice_describes_itself_and_takes_a_reference(miniature, tmp_path):
    folder = miniature / "results/voices/matcha_dtrf"
    described, moved = (
        json.loads(CliRunner().invoke(app, ["voice", str(own), "--json"]).stdout)
        for own in (folder, shutil.copytree(folder, tmp_path / "voices/matcha_dtrf"))
    )
    assert (
        described["scores"]
        == json.loads((miniature / "results/report/metrics.json").read_text())["matcha_dtrf"]
    )
    assert moved == described | {"scores": {}}
    assert "ARCTIC" in CliRunner().invoke(app, ["voice", str(folder)]).stdout
    voice, clips = affetto.load(folder), miniature / "results/evaluation/recordings/references"
    assert not np.array_equal(
        *(voice.say("Hi.", reference=next(clips.glob(f"*{e}*"))).audio for e in ("sad", "angry"))
    )
    heard = voice._heard(next(clips.glob("*sad*"))).emotions
    assert max(heard, key=heard.get) == "sad"


def test_a_voice_speaks_from_anywhere(miniature, tmp_path):
    voice = affetto.load(
        shutil.copytree(miniature / "results/voices/matcha_dtrf", tmp_path / "moved")
    )
    assert (voice.speakers, voice.emotions) == (
        ["piper"],
        ["neutral", "angry", "happy", "sad", "surprise"],
    )
    assert 0.5 < voice.say("You came back.", emotion="happy").seconds < 3


def test_tracking_again_keeps_one_model_run_and_one_evaluation_run_per_system(miniature):
    miniature.run("affetto", "run", "--forcerun", "track")
    client = MlflowClient(f"sqlite:///{miniature / '.affetto/mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    run_types = sorted(run.data.tags["run_type"] for run in runs)
    assert run_types == ["evaluation", "evaluation", "model", "model"]
    run = client.get_run(read_json(miniature / "results/evaluation/track/runs.json")["matcha_dtrf"])
    model = client.get_parent_run(run.info.run_id)
    assert (model.info.run_name, model.info.status) == ("matcha_dtrf", "FINISHED")
    assert run.info.status == "FINISHED"
    assert run.data.params["systems.matcha_dtrf.training.steps"] == "30"
    assert (
        run.data.tags["mlflow.source.git.commit"]
        == miniature.run("git", "rev-parse", "HEAD").strip()
    )
    assert len(run.data.tags["data_hash"]) == 16
    for metric, interval in read_json(miniature / "results/report/metrics.json")[
        "matcha_dtrf"
    ].items():
        assert [m.value for m in client.get_metric_history(run.info.run_id, metric)] == [
            interval["value"]
        ]
    assert [m.step for m in client.get_metric_history(model.info.run_id, "validation.loss")] == [
        0,
        15,
        30,
    ]
    assert len(client.list_artifacts(run.info.run_id, "audio")) == 5


@pytest.mark.slow
def test_eight_jobs_on_an_empty_store_make_one_experiment_and_eight_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = {"params": {}, "scored_by": {}}
    jobs = []
    for index in range(8):
        model = ModelRun(f"system{index}", f"a{index}", f"train-{index}", {}, {}, [])
        jobs.append(("shared", [EvaluationRun(model, f"b{index}", {}, {"wer": index}, [], record)]))
    with multiprocessing.get_context("fork").Pool(8) as pool:
        pool.starmap(log_runs, jobs, chunksize=1)
    client = MlflowClient(f"sqlite:///{tmp_path}/.affetto/mlflow.db")
    (experiment,) = client.search_experiments(filter_string="name = 'shared'")
    runs = client.search_runs([experiment.experiment_id], "tags.run_type = 'evaluation'")
    assert sorted(run.data.metrics["wer"] for run in runs) == list(range(8))


@pytest.mark.slow
def test_training_that_is_killed_resumes_to_the_same_weights(miniature, tmp_path):
    copy = Workspace(shutil.copytree(miniature.root, tmp_path / "copy"))
    weights = copy / "results/training/systems/matcha_dtrf/adapters.safetensors"
    unbroken = weights.read_bytes()
    process = copy.start("affetto", "run", "--forcerun", "train", "--until", "train")
    while not list(copy.root.glob(".affetto/checkpoints/train-*")):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    copy.run("affetto", "run", "--unlock")
    assert "Resuming from step 15" in copy.run("affetto", "run", "--until", "train")
    assert weights.read_bytes() == unbroken
