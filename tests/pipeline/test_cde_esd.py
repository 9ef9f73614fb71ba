"""The CDE paper's Table II: every row in a small configuration, and two at full size."""

import shutil
from zlib import crc32

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import affetto
from affetto.audio.waveform import read_audio
from affetto.corpus.manifest import read_manifest
from affetto.corpus.recordings import Recordings
from affetto.corpus.splits import references
from affetto.downloads import http
from affetto.downloads.catalogue import WEIGHTS
from affetto.files import read_json
from affetto.pipeline.creation import read_experiment
from affetto.pipeline.rehearsal import shrunk
from tests import published
from tests.corpora import esd_from_tess
from tests.models import TINY_SLM, TINY_STYLETTS2
from tests.workspaces import Workspace

PARAMS = read_experiment("cde_esd", None)
FEW_CLIPS = {"corpus.speakers": ["0018"], "corpus.emotions": ["neutral", "sad"]}


def test_it_has_the_papers_schedule_and_rows():
    params = PARAMS.expanded()
    rows = {
        (params.tuning(n).context, s.cde.step, s.cde.layers)
        for n, s in params.systems.items()
        if s.cde
    }
    assert len(params.systems) == 15
    assert len(rows) == 11
    assert (175, 0.5, 4) not in rows
    tuning = params.tuning("styletts2_lstm")
    assert (tuning.epochs, tuning.diffusion_from, tuning.adversarial_from) == (5, 2, 4)
    assert (tuning.batch_size, tuning.adversarial_batch_size, tuning.bridge_beta1) == (6, 4, 0.9)


def test_a_rehearsal_takes_one_row_of_each_kind_through_every_phase():
    params = shrunk(PARAMS)
    assert {name: params.tuning(name).epochs for name in params.systems} == {
        "styletts2_libritts": 0,
        "styletts2_base_context800": 2,
        "styletts2_lstm": 2,
        "styletts2_cde_context800_step0p5_layers4": 2,
    }
    tuning = params.tuning("styletts2_lstm")
    assert (tuning.diffusion_from, tuning.adversarial_from, tuning.batch_size) == (1, 2, 2)


def workspace_on_esd(corpora, folder, **environment):
    corpus = esd_from_tess(corpora, folder / "esd", 8)
    workspace = Workspace(folder / "workspace", HF_HUB_OFFLINE="1", **environment)
    workspace.run("affetto", "init", ".", "--experiment", "cde_esd", "--corpus", corpus)
    workspace.set({"f5": None})
    return workspace


@pytest.mark.slow
@pytest.mark.corpora
def test_every_row_runs_in_a_small_configuration(corpora, tmp_path):
    workspace = workspace_on_esd(corpora, tmp_path)
    published.wavlm(tmp_path / "wavlm", **TINY_SLM)
    tuning = {"epochs": 2, "adversarial_from": 2, "steps_per_epoch": 1, "checkpointing": False}
    tuning |= {"batch_size": 1, "adversarial_batch_size": 1}
    workspace.set(
        FEW_CLIPS
        | {f"split.{part}": 1 for part in ("test", "validation", "reference")}
        | {f"styletts2.tuning.{key}": value for key, value in tuning.items()}
        | {
            f"systems.styletts2_{b}.{b}.{key}": 8
            for b in ("cde", "lstm")
            for key in ("hidden", "width")
        }
        | {
            "precision": "float32",
            "split.minutes": 0.2,
            "scoring.validation_draws": 0,
            "styletts2.weights": None,
            "styletts2.shape": TINY_STYLETTS2.model_dump(),
            "styletts2.slm": str(tmp_path / "wavlm"),
        }
    )
    workspace.run("affetto", "run")

    results = workspace / "results"
    metrics = read_json(results / "report/metrics.json")
    assert list(metrics) == ["recordings", *PARAMS.expanded().systems]
    assert len({row["mcd"]["value"] for row in metrics.values()}) > 3
    page = BeautifulSoup((results / "report/index.html").read_text(), "html.parser")
    rows = [row.get_text(" ", strip=True) for row in page.select("#cde_2 tr")]
    assert len(rows) == 1 + (1 + 7) + (1 + 9)
    assert [row.split(" not run")[0] for row in rows if "not run" in row] == ["F5 baseline"]
    assert "no ratings" in page.select_one("#cde_4").text

    clips = read_manifest(results / "data/split/main")
    assert 0 < sum(clip.seconds for clip in clips if clip.split == "train") <= 12
    voice, (spoken,) = (
        affetto.load(results / "voices/styletts2_lstm"),
        [clip for clip in clips if (clip.split, clip.emotion) == ("test", "neutral")],
    )
    seed = crc32(f"0 {spoken.speaker} {spoken.text}".encode())
    reference = Recordings(results / "data/features/main")[references(clips)[spoken.id]]
    written = read_audio(results / f"evaluation/synthesis/styletts2_lstm/test/{spoken.id}.wav")
    expected = voice.say(spoken.text, seed=seed, reference=reference).audio
    assert written.audio == pytest.approx(expected, abs=1e-3)
    assert voice.emotions == ["neutral", "sad"]


@pytest.mark.slow
@pytest.mark.corpora
def test_the_baseline_and_a_cde_rehearse_at_full_size(corpora, peer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    published.styletts2(http.cached_path(WEIGHTS["styletts2.weights"][PARAMS.styletts2.weights]))
    published.wavlm(published.snapshot(tmp_path / "hub", PARAMS.styletts2.slm))
    workspace = workspace_on_esd(corpora, tmp_path, HF_HUB_CACHE=str(tmp_path / "hub"))
    others = {"systems.styletts2_libritts": ..., "systems.styletts2_lstm": ...}
    workspace.set(FEW_CLIPS | others | {"precision": "auto"})  # emulated bfloat16 would take hours
    workspace.run("affetto", "run", "--rehearse")

    rehearsal = workspace / ".affetto/rehearsal"
    cde = "styletts2_cde_context800_step0p5_layers4"
    differences = read_json(rehearsal / "results/report/differences.json")
    assert differences[cde].keys() >= {"mcd", "log_f0_rmse", "mel_loss"}
    record = read_json(rehearsal / f"results/training/systems/{cde}/training.json")
    assert record["history"][-1]["train"]["slm_discriminator"] > 0
    megabytes = [
        pd.read_table(file)["max_rss"].max() for file in rehearsal.glob("logs/train/*.tsv")
    ]
    assert len(megabytes) == 2
    assert 2000 < max(megabytes) < 15_000
    shutil.rmtree(tmp_path)  # 8 GB
