"""`my_voice` in miniature, on real speech and the real Kokoro."""

import shutil

import numpy as np
import pytest
import soundfile

import affetto
from affetto.corpus.manifest import read_manifest
from affetto.files import read_json
from tests.leaks import find_recordings, read_published_blobs
from tests.workspaces import MINIATURE, Workspace

pytestmark = pytest.mark.corpora
WORKER_ID = "A2SECRETWORKER"
COMMENT = "write to jo@example.org"
SHORT = {
    "kokoro.rounds": 1,
    "kokoro.adapt.steps": 2,
    "systems.kokoro_dtrf.training.steps": 4,
    "systems.kokoro_cde": {
        "backbone": "kokoro",
        "adapters": ["cde"],
        "cde": {"hidden": 4, "width": 8},
        "training": {"steps": 0},
    },
    "embedder.layers": [1],
    "synthesis.free_sentences": 0,
    "scoring.validation_draws": 1,
    "scoring.metrics": ["emotion", "wer"],
    "scoring.recogniser": MINIATURE["scoring.recogniser"],
    "corpus.transcriber": MINIATURE["scoring.recogniser"],
}


@pytest.fixture(scope="module")
def workspace(corpora, tmp_path_factory):
    """The README's first example, with the corpus and a crowd's ratings inside the workspace."""
    workspace = Workspace(tmp_path_factory.mktemp("my_voice") / "workspace")
    for theirs, own in (("neutral", "Neutral"), ("ps", "Taken aback")):
        (folder := workspace / "recordings" / own).mkdir(parents=True)
        for number, word in enumerate(["back", "dog", "home", "rain"]):
            audio, rate = soundfile.read(next(corpora.glob(f"tess/**/YAF_{word}_{theirs}.*")))
            stereo = np.pad(audio, rate)[:, None] * [0.2, 0.1]
            soundfile.write(folder / f"take {number}.flac", stereo, rate)
            if number:
                (folder / f"take {number}.txt").write_text(f"Say the word {word}.")
    workspace.run("affetto", "check", "recordings")
    workspace.run("affetto", "init", ".", "--experiment", "my_voice", "--corpus", "recordings")
    workspace.set(SHORT)
    (workspace / "batch.csv").write_text(
        "WorkerId,AssignmentStatus,Input.clip,Input.system,Answer.rating,Answer.comment\n"
        f"{WORKER_ID}1,Approved,c1,kokoro_base,3,{COMMENT}\n"
        f"{WORKER_ID}1,Approved,c1,kokoro_dtrf,4,\n"
        f"{WORKER_ID}2,Rejected,c1,kokoro_base,1,{COMMENT}\n"
    )
    workspace.run("affetto", "listen", "crowd", "--import", "batch.csv", "--design", "mos")
    workspace.run("affetto", "run")
    return workspace


@pytest.fixture(scope="module")
def remote(workspace):
    """The DVC remote, after the documented commands for sharing results."""
    workspace.run("affetto", "listen", "crowd", "--export", "ratings.csv")
    workspace.run("dvc", "remote", "add", "--default", "store", workspace.root.parent / "remote")
    assert "Done in" not in workspace.run("dvc", "repro")
    workspace.commit()
    workspace.run("dvc", "push")
    return workspace.root.parent / "remote"


def test_git_and_the_remote_hold_no_listener_data_or_corpus_audio(workspace, remote):
    blobs = read_published_blobs(workspace.root, remote)
    assert any(b"Listening test: crowd" in blob for blob in blobs)
    mlflow_files = [path for path in workspace.root.glob(".affetto/mlflow*/**/*") if path.is_file()]
    blobs += [path.read_bytes() for path in [workspace / ".affetto/mlflow.db", *mlflow_files]]
    for secret in (WORKER_ID, COMMENT):
        assert not any(secret.lower().encode() in blob.lower() for blob in blobs)

    recordings = list(workspace.root.glob("recordings/*/*.flac"))
    assert not find_recordings(blobs, recordings)
    for pattern in ("data/features/*/mels.bin", "data/takes/*/signals.bin"):
        assert next(workspace.root.glob(f"results/{pattern}")).read_bytes() not in blobs
    # The search does find each form of the audio in the files that stay on this machine.
    for pattern in ("data/features/*/audio.bin", "evaluation/recordings/*/*.wav", "report/with_*"):
        local_blob = next(workspace.root.glob(f"results/{pattern}")).read_bytes()
        assert find_recordings([local_blob], recordings)


def test_clone_without_the_corpus_speaks_and_has_nothing_to_redo(workspace, remote, tmp_path):
    workspace.run("git", "clone", "--quiet", ".", tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert "Nothing to be done" in clone.run("affetto", "run")
    assert clone.run("dvc", "repro").count("didn't change, skipping") == 3
    assert clone.run("git", "status", "--porcelain") == ""
    options = (
        "--voice",
        "results/voices/kokoro_dtrf",
        "--emotion",
        "taken aback",
        "--intensity",
        0.7,
    )
    clone.run("affetto", "say", "You came back.", *options, "-o", "out.wav")
    audio, sample_rate = soundfile.read(clone / "out.wav")
    assert len(audio) > sample_rate / 2
    assert np.abs(audio).max() > 0.05

    clone.set({"scoring.bootstrap": 200})
    assert clone.run("affetto", "run", "--until", "report").count("Done in") == 1
    assert "Listening test: crowd" in (clone / "results/report/index.html").read_text()


def test_a_folder_of_recordings_becomes_a_voice(workspace):
    metrics = read_json(workspace / "results/report/metrics.json")
    assert metrics["kokoro_dtrf"].keys() == {"wer"}
    assert metrics["kokoro_dtrf"]["wer"]["value"] <= 0.5
    assert (
        read_json(workspace / "results/report/differences.json")["kokoro_dtrf"]["pitch_loss"][
            "value"
        ]
        < 0
    )
    page = (workspace / "results/report/index.html").read_text()
    assert "Emotion is not scored" in page
    assert "Whisper wrote the text of 2 clips" in page

    base, dtrf, cde = (
        affetto.load(workspace / f"results/voices/kokoro_{n}") for n in ("base", "dtrf", "cde")
    )
    assert dtrf.emotions == ["neutral", "taken aback"]
    plain = base.say("Oh.").audio
    assert np.array_equal(cde.say("Oh.").audio, plain)
    unmoved, moved = dtrf.say_many(["Oh."] * 2, emotion="Taken aback", strength=[0, 1])
    assert np.array_equal(unmoved.audio, plain)
    assert not np.array_equal(moved.audio, plain)


def test_corrected_transcript_is_used(workspace, tmp_path):
    workspace = Workspace(shutil.copytree(workspace.root, tmp_path / "copy"))
    assert "Nothing to be done" in workspace.run("affetto", "run")
    header, first, *rest = (workspace / "transcripts.csv").read_text().splitlines()
    first = f"{first.partition(',')[0]},Say the word pack.,misheard"
    (workspace / "transcripts.csv").write_text("\n".join([header, first, *rest]))
    workspace.run("affetto", "run", "--until", "transcribe")
    clips = read_manifest(workspace / "results/data/transcribe")
    assert (clips[0].text, sum(clip.transcribed for clip in clips)) == ("Say the word pack.", 1)
