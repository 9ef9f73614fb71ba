"""`affetto voice` and `affetto export`."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer


def voice(
    folder: Annotated[Path, typer.Argument(metavar="VOICE")],
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Show a voice's speakers, emotions and scores, and what it came from."""
    from affetto.cli import views
    from affetto.pipeline.description import describe

    described = describe(folder.expanduser())
    print(json.dumps(described) if as_json else "\n\n".join(views.voice_parts(described)))


def export(
    folder: Annotated[Path, typer.Argument(metavar="VOICE")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A directory; NAME-onnx unless given.")
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace files that Affetto did not write, or that changed."
        ),
    ] = False,
) -> None:
    """Write a voice as ONNX, with a program that speaks without torch."""
    from affetto.export import writing
    from affetto.pipeline.description import held_out_scores

    folder = folder.expanduser().resolve()
    output = (output or Path(f"{folder.name}-onnx")).resolve()
    writing.export(folder, output, held_out_scores(folder), overwrite=overwrite)
    print(f'Try it: python {os.path.relpath(output)}/speak.py "You came back." out.wav')
