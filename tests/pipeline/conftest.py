"""Workspaces with the real rules, keys and imports, whose steps do next to nothing."""

import ast
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

from affetto.pipeline.workspace import PACKAGE, TEMPLATE
from tests.workspaces import Workspace


class Lab(Workspace):
    """`home` holds a copy of the package, a corpus and the workspace."""

    def __init__(self, home, name="workspace"):
        self.home, self.package = home, home / "src/affetto"
        places = {
            "PYTHONPATH": home / "src",
            "TRIVIAL_CONTROL": home,
            "AFFETTO_CORPORA": home / "corpora",
        }
        super().__init__(home / name, **{variable: str(path) for variable, path in places.items()})

    def ran(self, *command, fails=False):
        """How often each step's body ran."""
        (self.home / "ran").write_text("")
        self.output = self.run(*command, fails=fails)
        return Counter((self.home / "ran").read_text().split())

    def snakemake(self, *arguments, fails=False):
        return self.ran("snakemake", "--cores", "2", *arguments, fails=fails)

    def repro(self, fails=False):
        return self.ran("dvc", "repro", fails=fails)

    def results(self):
        return {
            str(f.relative_to(self.root)): f.read_text()
            for f in self.root.glob("results/**/result.txt")
        }

    def start_and_hold(self, step, *command):
        (self.home / f"hold-{step}").touch()
        process = self.start(*command)
        while not (self.home / "held").exists():
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.05)
        return process

    def release(self, step):
        (self.home / f"hold-{step}").unlink()


def install_trivial_package(home):
    package = home / "src/affetto"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("*.safetensors", "template"))
    for name in ("starter", "styles"):
        (package / f"assets/{name}.safetensors").write_text("weights")
    for name in ("workflow", "config", "slurm"):
        shutil.copytree(TEMPLATE / name, home / name, ignore=shutil.ignore_patterns("site.yaml"))
    for name in ("Snakefile", "dvc.yaml"):
        shutil.copy(TEMPLATE / name, home)
    shutil.copy(Path(__file__).with_name("trivial.py"), home / "src")
    for step in package.glob("pipeline/steps/**/[a-z]*.py"):
        imports = [
            node for node in ast.parse(step.read_text()).body if isinstance(node, ast.ImportFrom)
        ]
        unused = "".join(f"    {ast.unparse(node)}\n" for node in imports)
        step.write_text(f"from trivial import fetch, run\nif False:\n{unused}")


@pytest.fixture(scope="session")
def finished_lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    install_trivial_package(home)
    (home / "corpora/tess").mkdir(parents=True)
    (home / "corpora/tess/clip.wav").write_text("speech")
    lab = Lab(home)
    lab.run("affetto", "init", ".", "--experiment", "tess")
    other = {"adapters": ["dtrf"], "training": {"steps": 7}}
    lab.set({"systems.other": other, "matcha.adapt.replay": None, "calibration": None})
    lab.set({f"systems.kokoro_{name}": ... for name in ("base", "dtrf", "styles", "cde")})
    lab.first_run, lab.first_repro = lab.snakemake(), lab.repro()
    lab.commit()
    return lab


@pytest.fixture
def lab(finished_lab, tmp_path):
    """A copy of a workspace that has been run, recorded by DVC and committed."""
    shutil.copytree(
        finished_lab.home, tmp_path / "lab", ignore=shutil.ignore_patterns("dvc-site-cache")
    )
    return Lab(tmp_path / "lab")
