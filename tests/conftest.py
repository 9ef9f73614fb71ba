import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from benchmarks.peers import PEERS, import_matcha
from tests.models import write_voice

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ |= {"DVC_NO_ANALYTICS": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
# With no settings file, a SLURM client that Snakemake starts would ask DNS for a controller.
os.environ["SLURM_CONF"] = os.devnull
for name in ("MLFLOW_TRACKING_URI", "SNAKEMAKE_PROFILE", "DVC_ROOT"):
    os.environ.pop(name, None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has all that any test needs, so there a skip is a fault."""
    report = yield
    if report.skipped and os.environ.get("AFFETTO_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"unexpected skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _isolate_state_directory(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("AFFETTO_CORPORA"):
        pytest.skip("AFFETTO_CORPORA does not name a folder of real speech")
    return Path(os.environ["AFFETTO_CORPORA"])


@pytest.fixture(scope="session")
def peer():
    if not (PEERS / "matcha").exists():
        pytest.skip(
            "matcha-tts is not in .peers; `make test` builds it where there is a C compiler"
        )
    import_matcha()


@pytest.fixture(scope="session")
def voice_folder(tmp_path_factory):
    """The starter with an untrained, randomised DTRF: real speech, and emotions that alter it."""
    return write_voice(tmp_path_factory.mktemp("voice"))


@pytest.fixture(scope="session")
def voice(voice_folder):
    import affetto

    return affetto.load(voice_folder)


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """A workspace in which every real rule has run, on a few sentences and steps."""
    from tests.workspaces import run_miniature

    return run_miniature(tmp_path_factory.mktemp("miniature") / "a workspace")


@pytest.fixture(scope="session")
def kokoro():
    from affetto.backbones.styletts2.loading import load_kokoro, pin
    from affetto.backbones.styletts2.settings import Published

    return load_kokoro(pin(Published()))


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
