"""The commands that create, run and clean a workspace."""

import contextlib
import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

Corpus = Annotated[Path | None, typer.Option(help="The folder of the experiment's main corpus.")]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    experiment: Annotated[str, typer.Option(help="Such as demo, my_voice or dtrf_esd.")] = "demo",
    corpus: Corpus = None,
) -> None:
    """Write a complete workspace."""
    from affetto.pipeline import creation

    corpus = corpus and corpus.expanduser().resolve()
    params = creation.read_experiment(experiment, corpus)
    creation.check_outside_corpus(folder, corpus)
    creation.require_room(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(folder):
        creation.write_workspace()
        creation.activate(experiment, params, corpus)
    print(f"{folder} is a workspace for '{experiment}'. Change to it, and type `affetto run`.")


def use(name: str, corpus: Corpus = None) -> None:
    """Make config/NAME.yaml the active experiment."""
    from affetto.pipeline import creation, workspace

    if not Path("Snakefile").exists():
        workspace.require_workspace()
    corpus = corpus and corpus.expanduser().resolve()
    creation.check_outside_corpus(Path(), corpus)
    backup = creation.activate(name, creation.read_experiment(name, corpus, Path()), corpus)
    print(f"The active experiment is '{name}'.")
    if backup:
        print(f"The previous params.yaml is saved as {os.path.relpath(backup)}.")


def run(
    context: typer.Context,
    rehearse: Annotated[
        bool, typer.Option("--rehearse", help="On a few clips and steps, apart from the results.")
    ] = False,
) -> None:
    """Run the active experiment on all local cores. Other arguments go to Snakemake."""
    from affetto.pipeline.workspace import require_workspace

    require_workspace()
    # With a cluster's profile, --cores would cap each job at the size of the login node.
    has_profile = any(argument.startswith("--profile") for argument in context.args)
    options = [] if has_profile else ["--cores=all"]
    if rehearse:
        from affetto.pipeline import rehearsal

        options += [f"--directory={rehearsal.prepare()}"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options, *context.args])


def gc(yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False) -> None:
    """Delete the kept models and checkpoints that the active experiment does not use."""
    from affetto.pipeline import garbage
    from affetto.pipeline.plan import Plan

    unused = []
    for path in garbage.list_unused(Plan.active().jobs.values()):
        if garbage.has_user_changes(path):
            print(f"Keeping {os.path.relpath(path)}, which has edited or added files.")
        else:
            print(garbage.describe_entry(path))
            unused.append(path)
    if unused and not yes:
        typer.confirm(f"Delete these {len(unused)} for good?", abort=True)
    for path in unused:
        (shutil.rmtree if path.is_dir() else os.unlink)(path)
    print(f"Deleted {len(unused)}." if unused else "There is nothing to delete.")


def keys() -> None:
    """Write the job keys that DVC's stages depend on."""
    from affetto.pipeline.plan import Plan
    from affetto.pipeline.stages import write_keys

    write_keys(Plan.active())
