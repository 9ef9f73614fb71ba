"""The CDE paper's Table I, rehearsed as it is written, with stand-ins in the cache."""

import pytest

from affetto.downloads import http
from affetto.downloads.catalogue import WEIGHTS
from affetto.files import read_json
from affetto.pipeline.creation import read_experiment
from tests import published
from tests.workspaces import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.corpora]


def test_cde_ljspeech_rehearses_from_end_to_end(corpora, peer, tmp_path, monkeypatch):
    params = read_experiment("cde_ljspeech", None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    published.matcha(http.cached_path(WEIGHTS["matcha.weights"][params.matcha.weights]), speakers=1)
    published.hifigan(http.cached_path(WEIGHTS["vocoder.weights"][params.vocoder.weights]))
    workspace = Workspace(tmp_path / "workspace", HF_HUB_OFFLINE="1")
    workspace.run(
        "affetto", "init", ".", "--experiment", "cde_ljspeech", "--corpus", corpora / "ljspeech"
    )
    workspace.run("affetto", "run", "--rehearse")

    results = workspace / ".affetto/rehearsal/results"
    metrics = read_json(results / "report/metrics.json")
    assert list(metrics) == ["recordings", *params.systems]
    assert (
        metrics["recordings"]["mcd"]["value"] == metrics["recordings"]["log_f0_rmse"]["value"] == 0
    )
    assert all(metrics[name]["mcd"]["value"] > 1 for name in params.systems)
    assert [folder.name for folder in results.glob("training/systems/*")] == ["matcha_cde"]
    trained, reused = (results / "voices" / name for name in ("matcha_cde", "matcha_cde_5_steps"))
    assert (trained / "adapters.safetensors").read_bytes() == (
        reused / "adapters.safetensors"
    ).read_bytes()
    differences = read_json(results / "report/differences.json")
    assert differences["matcha_base_5_steps"]["flow_loss"] == {
        "value": 0,
        "no_interval": "only one clip",
        "p": 1,
    }
    assert "The hidden trajectory of one phone" in (results / "report/index.html").read_text()
