"""Driving real workspaces through the real commands."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from affetto.pipeline.work import Work

MINIATURE = {
    "render.sentences": 6,
    "split.test": 1,
    "split.validation": 1,
    "split.judge": 1,
    "embedder.layers": [1],
    "matcha.adapt.steps": 4,
    "systems.matcha_dtrf.training.steps": 30,
    "systems.matcha_dtrf.training.batch_size": 4,
    "systems.matcha_dtrf.training.validate_every": 15,
    "systems.matcha_dtrf.training.keep": "last",
    "systems.matcha_dtrf_cde": ...,
    "systems.kokoro_base": ...,
    "systems.kokoro_dtrf": ...,
    "sampling.steps": 4,
    "synthesis.strengths": [0.0, 1.0],
    "synthesis.free_sentences": 1,
    "judge.copies": 2,
    "scoring.recogniser": "openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
}
IDENTITY = {
    f"GIT_{role}_{part}": "test@example.com"
    for role in ("AUTHOR", "COMMITTER")
    for part in ("NAME", "EMAIL")
}


class Workspace:
    def __init__(self, root, **environment):
        self.root = Path(root)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        caches = {"DVC_SITE_CACHE_DIR": str(self.root.parent / "dvc-site-cache")}
        self.environment = os.environ | IDENTITY | caches | {"PATH": path} | environment

    def __truediv__(self, name):
        return self.root / name

    def start(self, *command):
        self.root.mkdir(parents=True, exist_ok=True)
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, fails=False):
        process = self.start(*command)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        return output

    def hiding(self, program):
        """The same workspace, on a machine that lacks the program."""
        folders = self.environment["PATH"].split(os.pathsep)
        path = os.pathsep.join(folder for folder in folders if not Path(folder, program).exists())
        return Workspace(self.root, **self.environment | {"PATH": path})

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "results")
        return self.run("git", "rev-parse", "HEAD").strip()

    def set(self, changes):
        """Edit params.yaml by dotted names. `...` deletes."""
        params = YAML().load(self / "params.yaml")
        for name, value in changes.items():
            *sections, key = name.split(".")
            section = params
            for part in sections:
                section = section[part]
            if value is ...:
                del section[key]
            else:
                section[key] = value
        YAML().dump(params, self / "params.yaml")


def run_miniature(root):
    workspace = Workspace(root)
    workspace.run("affetto", "init", ".")
    workspace.set(MINIATURE)
    workspace.commit()
    workspace.run("affetto", "run")
    return workspace


def run_step(step, out, **arguments):
    """One step's body, in this process."""
    out.mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        step.run(Work(out, Path(scratch), out.with_suffix(".checkpoint"), 1), **arguments)
    return out


def console_errors(page):
    """A list that fills as a browser's page goes wrong."""
    errors = []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    return errors
