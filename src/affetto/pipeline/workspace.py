"""Where things are. The workspace is the working directory."""

import os
from pathlib import Path

from pydantic import Field, PositiveInt

from affetto.errors import AffettoError
from affetto.pipeline.params import Params
from affetto.pipeline.yaml_files import read_yaml
from affetto.places import home, rehearsing
from affetto.schema import Settings

PACKAGE = Path(__file__).parents[1]
ASSETS = PACKAGE / "assets"
# A wheel carries the top-level files inside the package; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
PARAMS, RESULTS, SITE = Path("params.yaml"), Path("results"), Path("config/site.yaml")


class SlurmSettings(Settings):
    account: str | None = None  # null leaves each to the cluster
    partition: str | None = None
    gpu_partition: str | None = None  # if GPU jobs go to another
    gpu_type: str | None = Field(default=None, pattern=r"^[\w.]+$")  # the plugin takes no other
    gpus: bool = True  # false on a cluster that has none
    max_minutes: PositiveInt = 2880  # of one job; its partition's limit holds too


class Site(Settings):
    """What differs between machines and never changes a result."""

    corpora: str | None = None  # a folder that holds corpora by name
    corpus_paths: dict[str, str] = {}  # a corpus's own folder, by its name
    tracking_uri: str | None = None
    mfa: str | None = None  # a conda environment that has it
    f5: str | None = None  # an environment that has F5-TTS
    threads: PositiveInt = 8  # of one job, at most; these models are too small to use more
    slurm: SlurmSettings = SlurmSettings()


def state() -> Path:
    """What outlives any stage's outputs: kept models, checkpoints, MLflow's store."""
    return (Path.cwd() if rehearsing() else home()) / ".affetto"


def tracking_uri() -> str | None:
    """None for the workspace's own store."""
    return (
        None if rehearsing() else os.environ.get("MLFLOW_TRACKING_URI") or read_site().tracking_uri
    )


def tracking_server() -> str | None:
    return uri if (uri := tracking_uri()) and uri.startswith("http") else None


def read_site() -> Site:
    return read_yaml(home() / SITE, Site) if (home() / SITE).exists() else Site()


def require_workspace() -> None:
    if not PARAMS.exists():
        raise AffettoError(
            f"{Path.cwd()} has no params.yaml. Change to a workspace, or make one with `affetto init DIR`."
        )


def read_params() -> Params:
    require_workspace()
    return read_yaml(PARAMS, Params)
