"""The paper's experiment, rehearsed as it is written, with stand-ins in the caches."""

import os
import shutil

import pytest
import transformers

from affetto.downloads import http
from affetto.downloads.catalogue import WEIGHTS
from affetto.downloads.hub import hub_folder
from affetto.files import read_json
from affetto.pipeline.creation import read_experiment
from tests import published
from tests.corpora import esd_from_tess, vctk_from_arctic
from tests.published import snapshot
from tests.workspaces import MINIATURE, Workspace

pytestmark = [pytest.mark.slow, pytest.mark.corpora]


def test_dtrf_esd_rehearses_from_end_to_end(corpora, peer, tmp_path, monkeypatch):
    params, hub = read_experiment("dtrf_esd", None), tmp_path / "hub"
    shutil.copytree(
        hub_folder(MINIATURE["scoring.recogniser"]), snapshot(hub, params.scoring.recogniser)
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    published.matcha(http.cached_path(WEIGHTS["matcha.weights"][params.matcha.weights]))
    published.hifigan(http.cached_path(WEIGHTS["vocoder.weights"][params.vocoder.weights]))
    published.wavlm(snapshot(hub, params.judge.model))
    published.wavlm(snapshot(hub, params.scoring.speaker.model), transformers.WavLMForXVector)
    published.emotion2vec(
        tmp_path / "cache/affetto/modelscope/models/iic--emotion2vec_base/snapshots/v2.0.4"
    )
    published.emotion2vec(snapshot(hub, params.maps.emotion.model), plus=True)
    published.ecapa(tmp_path / "ecapa")
    esd_from_tess(corpora, tmp_path / "corpora/Emotion Speech Dataset", 20)
    vctk_from_arctic(corpora, tmp_path / "corpora/VCTK-Corpus-0.92", 6)

    places = {"HF_HUB_CACHE": hub, "AFFETTO_CORPORA": tmp_path / "corpora", "HF_HUB_OFFLINE": 1}
    workspace = Workspace(tmp_path / "workspace", **{name: str(v) for name, v in places.items()})
    workspace.run("affetto", "init", ".")
    workspace.run("affetto", "use", "dtrf_esd")
    ablations = ("no_duration", "no_controlnet", "absolute")
    workspace.set({f"systems.matcha_{name}": ... for name in ablations})  # parts of matcha_dtrf
    workspace.set({"f5": None, "maps.speaker.model": str(tmp_path / "ecapa")})
    assert "FAIL" not in workspace.hiding("sbatch").run("affetto", "doctor")
    workspace.run("affetto", "run", "--rehearse")

    assert os.listdir(workspace / "results") == [".gitkeep"]
    assert not (workspace / ".affetto/models").exists()
    results = workspace / ".affetto/rehearsal/results"
    assert (
        read_json(results / "training/systems/matcha_dtrf/training.json")["parameters"] == 8_776_193
    )
    assert read_json(results / "voices/matcha_dtrf/voice.json")["speakers"] == {
        "0015": 109,
        "0018": 110,
    }
    metrics = read_json(results / "report/metrics.json")
    assert list(metrics) == [
        "recordings",
        "matcha_base",
        "matcha_dtrf",
        "matcha_gst",
        "matcha_full_update",
    ]
    assert {"emotion_uar", "emotion_cosine", "speaker_similarity", "wer"} < metrics[
        "matcha_dtrf"
    ].keys()
    assert metrics["recordings"]["wer"]["value"] < 0.3
    page = (results / "report/index.html").read_text()
    assert page.count("The judge shares the systems’ training split") == 4
    assert page.count("Where this departs from the paper") == 4 + 7
    assert "not in English" in page
    assert "<dt>s5</dt><dd>not replayed" in page
