"""Making a workspace, and choosing its experiment."""

import shutil
import subprocess
from datetime import datetime
from pathlib import Path

from affetto.corpus.listing import corpora_in
from affetto.errors import AffettoError, unknown
from affetto.pipeline.experiment_source import describe_source
from affetto.pipeline.params import Params
from affetto.pipeline.privacy import protect_private_data
from affetto.pipeline.workspace import PARAMS, RESULTS, SITE, TEMPLATE, read_site, state
from affetto.pipeline.yaml_files import read_yaml, set_yaml_value, write_yaml

SNAKEFILE = '''"""The rules come from the installed package, so an upgrade keeps the two in step."""

from affetto.pipeline.workspace import TEMPLATE


include: TEMPLATE / "Snakefile"


rule workspace:
    default_target: True
    input: rules.all.input
'''
IGNORED = [
    "/results/*",
    "!/results/.gitkeep",
    "/logs/",
    "/.affetto/",
    "/.snakemake/",
    f"/{SITE}",
    "/.venv/",
]


def experiments(*roots: Path) -> dict[str, Path]:
    """The ready-made experiments, and those in the roots' `config` folders, which take precedence."""
    paths = [path for root in (TEMPLATE, *roots) for path in sorted(root.glob("config/*.yaml"))]
    return {path.stem: path for path in paths if path.name != SITE.name}


def read_experiment(name: str, corpus: Path | None, *roots: Path) -> Params:
    known = experiments(*roots)
    if name not in known:
        raise unknown("experiment", name, known)
    params = read_yaml(known[name], Params)
    if corpus and params.corpus.name == "demo":
        raise AffettoError(
            f"The experiment '{name}' renders its own corpus. Leave out --corpus, or choose another."
        )
    if corpus and not corpus.is_dir():
        raise AffettoError(
            f"{corpus} is not a folder. Give --corpus the folder that holds the clips."
        )
    found = corpora_in(corpus) if corpus and params.corpus.name != "own" else []
    if found and params.corpus.name not in found:
        raise AffettoError(
            f"The experiment '{name}' reads {params.corpus.name}, but {corpus} holds "
            f"{' and '.join(found)}. Name another folder, or choose another experiment."
        )
    return (
        params
        if "experiment" in params.model_fields_set
        else params.model_copy(update={"experiment": name})
    )


def activate(name: str, params: Params, corpus: Path | None) -> Path | None:
    """Write `params.yaml` here for the experiment `name`. Return the replaced file's backup."""
    read_site()  # an invalid file is reported before anything changes
    if corpus:
        if not SITE.exists():
            SITE.parent.mkdir(exist_ok=True)
            SITE.write_text("# This machine's settings. None changes a result.\n")
        set_yaml_value(SITE, "corpus_paths", params.corpus.name, str(corpus))
    backup = state() / "params" / f"{datetime.now():%Y%m%d-%H%M%S-%f}.yaml"
    if PARAMS.exists():
        backup.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PARAMS, backup)
    source = describe_source(experiments(Path())[name])
    write_yaml(
        PARAMS, params, f"The active experiment: every value that can change a result.\n{source}"
    )
    if backup.exists() and backup.read_bytes() == PARAMS.read_bytes():
        backup.unlink()
    protect_private_data(params.share)
    return backup if backup.exists() else None


def check_outside_corpus(workspace: Path, corpus: Path | None) -> None:
    """Refuse a workspace that would write its files among the recordings."""
    if corpus and workspace.resolve().is_relative_to(corpus):
        raise AffettoError(
            f"The workspace {workspace.resolve()} would be inside the corpus {corpus}, among the "
            "recordings. Put the workspace outside that directory."
        )


def require_room(folder: Path) -> None:
    if folder.is_file():
        raise AffettoError(f"{folder} is a file. Name a new or empty folder.")
    for name in (PARAMS, "Snakefile", "dvc.yaml", "config", "slurm", RESULTS):
        if (folder / name).exists():
            raise AffettoError(
                f"{folder / name} exists already. Name a new folder; "
                "or, in a workspace, switch with `affetto use`."
            )
    if not shutil.which("git"):
        raise AffettoError("git is not installed, and DVC needs it. Install git and try again.")


def write_workspace() -> None:
    """All but `params.yaml`, in the working directory."""
    Path("Snakefile").write_text(SNAKEFILE)
    shutil.copyfile(TEMPLATE / "dvc.yaml", "dvc.yaml")
    for profile in ("slurm", "config/local"):
        Path(profile).mkdir(parents=True)
        shutil.copyfile(TEMPLATE / profile / "config.yaml", Path(profile, "config.yaml"))
    for path in experiments().values():
        shutil.copyfile(path, Path("config", path.name))
    RESULTS.mkdir()
    (RESULTS / ".gitkeep").touch()
    with Path(".gitignore").open("a") as ignored:
        ignored.write("\n".join(["", *IGNORED, ""]))
    subprocess.run(["git", "init", "--quiet"], check=True)
    if not Path(".dvc").exists():
        Path(".dvc").mkdir()  # as `dvc init` would, without its seconds of start-up
        Path(".dvc/config").write_text("[core]\n    analytics = false\n")
        Path(".dvc/.gitignore").write_text("/config.local\n/tmp\n/cache\n")
