"""The track step and `affetto diff` on small built results, with real MLflow stores."""

import os
import shutil
import signal
import socket
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pandas as pd
import pytest
import requests
from mlflow import MlflowClient
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from affetto.errors import AffettoError
from affetto.files import read_json, write_json
from affetto.pipeline.history import records
from affetto.pipeline.live import LiveRun
from affetto.pipeline.params import Params
from affetto.pipeline.steps import track
from affetto.pipeline.tracking import log_progress
from affetto.scoring.clips import Spoken, write_spoken
from affetto.scoring.comparison import Record, compare
from affetto.scoring.results import Results
from tests.system.cluster import wait_for
from tests.workspaces import Workspace, run_step

DATABASE = ".affetto/mlflow.db"
KEY = "0123456789abcdef"
HISTORY = [{"step": 0, "validation": {"loss": 2.0}}, {"step": 5, "validation": {"loss": 1.0}}]
AUDIO = b"synthetic speech"


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    """Creating MLflow's tables takes seconds, so each test copies this file."""
    path = tmp_path_factory.mktemp("mlflow") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def workspace(tmp_path, monkeypatch, empty_database):
    directory = tmp_path / "a workspace"
    (directory / ".affetto").mkdir(parents=True)
    shutil.copy(empty_database, directory / DATABASE)
    monkeypatch.chdir(directory)
    return directory


def open_client(directory):
    _artifact_repos_cache.clear()  # it is keyed by run id, which copies of a store share
    return MlflowClient(f"sqlite:///{directory / DATABASE}")


def run_track(similarities=(0.5, 0.7), training_git=None, report_git=None, **settings):
    """Build one system's results in the working directory, log them and return its run id."""
    params = Params(experiment="test", systems={"base": {}}, **settings)
    clips = [
        Spoken(f"clip{index}", "test", 1.0, "speaker", "sad", "Text.", f"sentence{index}")
        for index in range(len(similarities))
    ]
    scores = pd.DataFrame(clips).assign(speaker_similarity=similarities)
    tables = {"recordings": scores, "base": scores}
    corpus, training, speech, report = (
        Path("results", name) for name in ("corpus", "training", "speech", "report")
    )
    write_json(corpus / f"{KEY}.done", {"inputs": {"arguments": {"source": "corpus-hash"}}})
    stamp = {"key": KEY, "lineage": "train-1", "outputs": {"weights": "hash"}, "commit": None}
    write_json(training / f"{KEY}.done", stamp | (training_git or {}))
    write_json(training / "training.json", {"precision": "float32", "history": HISTORY})
    write_spoken(speech, clips)
    (speech / "test").mkdir(exist_ok=True)
    for clip in clips:
        (speech / clip.file).write_bytes(AUDIO)
    write_json(report / f"{KEY}.done", {"commit": None} | (report_git or {}))
    Results.of(tables, {}, {}, {}, params.scoring).write(report)
    Record.of(params.model_dump(mode="json"), {}, tables).write(report / "record.json")
    output_directory = run_step(
        track,
        Path("results", uuid4().hex),
        params=params,
        corpus=corpus,
        training={"base": training},
        speech={"base": speech},
        report=report,
    )
    return read_json(output_directory / "runs.json")["base"]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def create_released_run(directory):
    """Store a run as version 0.1.0 did: model and scores together, under an absolute path."""
    client = open_client(directory)
    artifact_root = (directory / ".affetto/mlflow-artifacts").as_uri()
    experiment_id = client.create_experiment("test", artifact_root)
    run = client.create_run(experiment_id, tags={"identity": "abc", "lineage": "train-1"})
    run_id = run.info.run_id
    clip = Spoken("clip0", "test", 1.0, "speaker", "sad", "Text.", "sentence0")
    params = Params(experiment="test", systems={"base": {}}).model_dump(mode="json")
    record = Record.of(params, {}, {"base": pd.DataFrame([clip]).assign(speaker_similarity=0.25)})
    client.log_dict(run_id, record.model_dump(), "record.json")
    client.log_metric(run_id, "speaker_similarity", 0.25)
    client.set_terminated(run_id)
    return run_id


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def start_mlflow_ui(directory):
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    process = Workspace(directory, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false").start(
        *("mlflow", "ui", "--backend-store-uri", f"sqlite:///{DATABASE}"),
        *("--port", port, "--workers", 1, "--uvicorn-opts=--no-access-log"),
    )

    def is_ready():
        assert process.poll() is None, process.communicate()[0]
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/health", timeout=30).ok

    try:
        wait_for(is_ready, 120)
        yield url
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_each_evaluation_is_an_immutable_child_of_the_model_run(workspace):
    client = open_client(workspace)
    first_id = run_track()
    first = client.get_run(first_id)
    second_id = run_track((0.1, 0.3), sampling={"temperature": 0.5})
    assert second_id != first_id
    assert run_track(report_git={"commit": "b" * 40}) == first_id
    assert run_track(kokoro={"rounds": 3}) == first_id  # not this system's backbone
    assert client.get_run(first_id).to_dictionary() == first.to_dictionary()
    assert run_track((0.5, 0.8)) not in (first_id, second_id)

    second = client.get_run(second_id)
    assert [run.data.metrics["speaker_similarity"] for run in (first, second)] == [0.6, 0.2]
    assert second.data.params["sampling.temperature"] == "0.5"
    assert [file.path for file in client.list_artifacts(second_id)] == ["audio", "record.json"]
    model = client.get_parent_run(first_id)
    assert second.data.tags["mlflow.parentRunId"] == model.info.run_id
    assert model.data.metrics == {"validation.loss": 1.0}
    assert "matcha.adapt.steps" in model.data.params
    assert "sampling.temperature" not in model.data.params
    assert client.list_artifacts(model.info.run_id) == []


def test_diff_of_a_model_run_uses_its_only_evaluation_or_lists_them(workspace):
    first_id = run_track()
    model_id = open_client(workspace).get_run(first_id).data.tags["mlflow.parentRunId"]
    assert compare(*records(model_id, first_id)).params == {}
    second_id = run_track((0.1, 0.3), sampling={"temperature": 0.5})
    listing = rf"2 evaluations.*\n  {first_id} .*\n  {second_id} .*  sampling.temperature=0.5$"
    with pytest.raises(AffettoError, match=listing):
        records(model_id, "workspace")


@pytest.mark.parametrize(("dirty", "expected"), [(True, "true"), (False, "false"), (None, None)])
def test_runs_have_the_git_state_of_their_own_stamps(workspace, dirty, expected):
    run_id = run_track(
        training_git={"commit": "a" * 40}, report_git={"commit": "b" * 40, "dirty": dirty}
    )
    client = open_client(workspace)
    tags = client.get_run(run_id).data.tags
    assert tags["mlflow.source.git.commit"] == "b" * 40
    assert tags.get("mlflow.source.git.dirty") == expected
    model_tags = client.get_parent_run(run_id).data.tags
    assert model_tags["mlflow.source.git.commit"] == "a" * 40
    assert "mlflow.source.git.dirty" not in model_tags


def test_omitted_interval_is_a_tag(workspace):
    run = open_client(workspace).get_run(run_track([0.5]))
    assert run.data.metrics == {"speaker_similarity": 0.5}
    assert run.data.tags["speaker_similarity.no_interval"] == "only one clip"


def test_interrupted_logging_is_completed_in_the_same_run(workspace, monkeypatch):
    def fail_upload(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "log_dict", fail_upload)
        with pytest.raises(AffettoError, match="No space left"):
            run_track()
    client = open_client(workspace)
    run = client.get_run(run_track())
    assert len(client.search_runs([run.info.experiment_id])) == 2
    assert len(client.get_metric_history(run.info.run_id, "speaker_similarity")) == 1
    assert records(run.info.run_id, "workspace")[0].scores


@pytest.mark.parametrize(("live_loss", "run_count"), [(2.0, 2), (9.0, 3)])
def test_live_run_is_reused_only_if_its_curves_match(workspace, live_loss, run_count):
    live_history = [{"step": 0, "validation": {"loss": live_loss}}]
    log_progress("test", "train base", "train-1", live_history, "RUNNING")
    client = open_client(workspace)
    model = client.get_parent_run(run_track())
    curve = client.get_metric_history(model.info.run_id, "validation.loss")
    assert sorted((point.step, point.value) for point in curve) == [(0, 2), (5, 1)]
    assert (model.info.run_name, model.info.status) == ("base", "FINISHED")
    assert len(client.search_runs([model.info.experiment_id])) == run_count


def test_copy_never_writes_to_its_original(workspace, tmp_path, monkeypatch):
    run_id = run_track()
    copy = shutil.copytree(workspace, tmp_path / "copy")
    original_files = read_files(workspace)
    open_client(copy).log_text(run_id, "note", "note.txt")  # the working directory is the original
    assert list(copy.rglob("note.txt"))
    monkeypatch.chdir(copy)
    run_track((0.1, 0.3))
    assert read_files(workspace) == original_files


def test_released_store_is_migrated_and_its_runs_are_unchanged(workspace, tmp_path, monkeypatch):
    released_id = create_released_run(workspace)
    expected = open_client(workspace).get_run(released_id).data.to_dictionary()
    moved = workspace.rename(tmp_path / "moved")
    monkeypatch.chdir(moved)
    _artifact_repos_cache.clear()
    change = compare(*records(released_id, run_track([0.5]))).metrics["base"]["speaker_similarity"]
    assert (change.before, change.after) == (0.25, 0.5)

    monkeypatch.chdir(tmp_path)
    client = open_client(moved.rename(tmp_path / "moved again"))
    assert client.get_run(released_id).data.to_dictionary() == expected
    assert read_json(Path(client.download_artifacts(released_id, "record.json")))["format"] == 1


def test_mlflow_ui_serves_a_moved_workspace(workspace, tmp_path, monkeypatch):
    run_id = run_track()
    monkeypatch.chdir(tmp_path)
    with start_mlflow_ui(workspace.rename(tmp_path / "moved")) as url:
        query = {"run_id": run_id, "path": "audio"}
        listing = requests.get(f"{url}/ajax-api/2.0/mlflow/artifacts/list", query, timeout=30)
        assert [file["path"] for file in listing.json().get("files", [])] == ["audio/clip0.wav"]
        query["path"] = "audio/clip0.wav"
        assert requests.get(f"{url}/get-artifact", query, timeout=30).content == AUDIO

        # The same process is a tracking server for a client in any other directory.
        _artifact_repos_cache.clear()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        second_id = run_track((0.1, 0.3))
        change = compare(*records(run_id, second_id)).metrics["base"]["speaker_similarity"]
        assert change.difference["value"] == -0.4
        audio_directory = MlflowClient(url).download_artifacts(second_id, "audio", str(tmp_path))
        assert Path(audio_directory, "clip0.wav").read_bytes() == AUDIO


def test_other_store_receives_no_machine_paths(workspace, tmp_path, monkeypatch, empty_database):
    database = shutil.copy(empty_database, tmp_path / "shared.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}")
    MlflowClient().create_experiment("test", str(tmp_path / "artifacts"))
    run_id = run_track(matcha={"weights": "/home/alice/model.ckpt"})
    with closing(sqlite3.connect(database)) as connection:
        stored = "".join(connection.iterdump()).encode()
    stored += b"".join(read_files(tmp_path / "artifacts").values())
    assert b"model.ckpt" in stored
    assert b"alice" not in stored
    assert compare(*records(run_id, "workspace")).params == {}
    other_id = run_track(matcha={"weights": "/home/bob/model.ckpt"})
    assert list(compare(*records(run_id, other_id)).params) == ["matcha.weights"]


def test_messages_contain_no_credentials(workspace, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://alice:hunter2@127.0.0.1:{find_free_port()}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.raises(AffettoError) as logging_error:
        run_track()
    with pytest.raises(AffettoError) as reading_error:
        records("0" * 32, "workspace")
    live_run = LiveRun("test", "train base", "train-1")
    live_run.watch(HISTORY)
    live_run.close(finished=True)
    for message in (str(logging_error.value), str(reading_error.value), caplog.text):
        assert "127.0.0.1" in message
        assert "alice" not in message
        assert "hunter2" not in message


def test_diff_creates_no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AffettoError, match="MLflow has no scored run"):
        records("0" * 32, "workspace")
    assert not list(tmp_path.iterdir())


def test_deleted_experiment_gives_the_command_that_restores_it(workspace):
    client = open_client(workspace)
    client.delete_experiment(client.create_experiment("test"))
    with pytest.raises(AffettoError, match="mlflow experiments restore -x 1"):
        run_track()
