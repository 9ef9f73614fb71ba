"""The whole demo, from a package installed outside the checkout."""

import site
import sys

import pytest

from affetto.files import read_json
from affetto.pipeline.workspace import TEMPLATE
from tests.workspaces import MINIATURE, Workspace


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_init_then_run_completes_the_demo(source, tmp_path):
    outside = Workspace(tmp_path, AFFETTO_CORPORA="")
    outside.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    # The dependencies are borrowed. A plain path does not bring the checkout's editable install.
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "dependencies.pth").write_text(
        site.getsitepackages()[0]
    )
    requirement = f"git+{TEMPLATE.as_uri()}"
    if source == "wheel":
        outside.run(sys.executable, "-m", "build", "--outdir", "dist", TEMPLATE)
        (requirement,) = tmp_path.glob("dist/*.whl")
    outside.run(
        "venv/bin/python", "-m", "pip", "install", "--ignore-installed", "--no-deps", requirement
    )
    assert str(tmp_path) in outside.run(
        "venv/bin/python", "-c", "import affetto; print(affetto.__file__)"
    )

    outside.run("venv/bin/affetto", "init", "workspace")
    workspace = Workspace(tmp_path / "workspace", AFFETTO_CORPORA="")
    if source == "git":  # which installs the same files, so the miniature will do
        workspace.set(MINIATURE)
    workspace.run(tmp_path / "venv/bin/affetto", "run")
    metrics = read_json(workspace / "results/report/metrics.json")
    assert metrics["recordings"]["wer"]["value"] < 0.3
    if source == "git":
        return
    assert metrics["kokoro_dtrf"]["emotion_uar"]["value"] >= 0.8
    assert metrics["kokoro_base"]["wer"]["value"] <= 0.1
    assert metrics["matcha_dtrf"]["emotion_uar"]["value"] >= 0.8
    assert metrics["matcha_base"]["wer"]["value"] <= 0.2
    assert metrics["matcha_dtrf_cde"]["emotion_uar"]["value"] > 0.5
    assert "hidden trajectory" in (workspace / "results/report/index.html").read_text()
