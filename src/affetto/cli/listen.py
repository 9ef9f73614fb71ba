"""`affetto listen`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affetto.errors import AffettoError

if TYPE_CHECKING:
    from affetto.listening.settings import Design

CLIPS = 3  # the fewest that give a correlation


def listen(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The design's, unless given.")
    ] = None,
    design: Annotated[str | None, typer.Option(help="mos, intensity, cmos or identify.")] = None,
    systems: Annotated[
        str | None, typer.Option(help="Such as matcha_base,matcha_dtrf@1.5. All, unless given.")
    ] = None,
    clips: Annotated[
        int | None,
        typer.Option(min=1, help=f"Of each emotion, for a listener; {CLIPS} unless given."),
    ] = None,
    blocks: Annotated[
        int | None, typer.Option(min=1, help="Sets of clips, which listeners take in turn.")
    ] = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    source: Annotated[
        Path | None, typer.Option("--import", help="Read ratings from a table.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Write the ratings so far as CSV, with pseudonyms.")
    ] = None,
    with_ids: Annotated[
        bool, typer.Option("--with-ids", help="Add worker ids, codes and comments to the export.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let the export replace any other file.")
    ] = False,
    listeners: Annotated[
        bool, typer.Option("--listeners", help="List pseudonyms, worker ids and completion codes.")
    ] = False,
    comments: Annotated[bool, typer.Option("--comments", help="List the comments.")] = False,
    release: Annotated[
        str | None, typer.Option(metavar="ID", help="Let this worker continue in another browser.")
    ] = None,
) -> None:
    """Build a listening test from the results, and serve it. `affetto run` then analyses it."""
    from affetto.listening.exporting import check_export_path, export_ratings
    from affetto.listening.listing import format_comments, format_listeners
    from affetto.listening.ratings import read_responses
    from affetto.listening.settings import folder_of_test, known_design, repair_audio_mtimes
    from affetto.pipeline.privacy import protect_listening_tests
    from affetto.pipeline.workspace import PARAMS, require_workspace

    require_workspace()
    chosen = known_design(design) if design else None
    folder = folder_of_test(name or chosen or "mos")
    has_build_options = bool(systems or clips or blocks)
    is_serving = not (source or export or listeners or comments or release is not None)
    if (with_ids or overwrite) and not export:
        raise AffettoError("--with-ids and --overwrite apply only to --export.")
    if has_build_options and not is_serving:
        raise AffettoError("--systems, --clips and --blocks apply only to building a test.")
    if not folder.exists():
        _check_not_remote(folder.name)
        if not (source or is_serving):
            raise AffettoError(f"There is no test '{folder.name}' in {folder.parent}.")
    elif source or has_build_options or (name and design):
        raise AffettoError(
            f"The test '{folder.name}' exists, and is never changed. Give only its name to serve it, "
            "or give a new name."
        )
    if export:
        inputs = [PARAMS, source] if source else [PARAMS]
        check_export_path(export, inputs=inputs, with_ids=with_ids, overwrite=overwrite)
    repair_audio_mtimes()

    if source:
        _import_test(folder, source, chosen)
    elif not folder.exists():
        _build_test(folder, chosen, systems, clips or CLIPS, blocks or 1)
    protect_listening_tests(is_serving=is_serving)
    if release is not None:
        _release_worker(folder, release.strip())
    if export:
        export_ratings(read_responses(folder), export, with_ids=with_ids)
    if listeners:
        print(format_listeners(read_responses(folder)))
    if comments:
        print(format_comments(read_responses(folder)))
    if is_serving:
        from affetto.listening.server import serve

        serve(folder, host, port)


def _check_not_remote(name: str) -> None:
    from affetto.listening.snapshot import read_remote_tests
    from affetto.pipeline.job import folder_of

    if name in read_remote_tests(folder_of("ratings", "")):
        raise AffettoError(
            f"The test '{name}' is in the results, but its directory is on another machine. Copy "
            f"listening/{name} from there to use it, or give a new test another name."
        )


def _import_test(directory: Path, source: Path, design: Design | None) -> None:
    from affetto.listening.importing import import_ratings

    responses = import_ratings(directory, source, design)
    print(
        f"'{directory.name}' has {len(responses.ratings)} ratings by "
        f"{len(responses.listeners)} listeners."
    )


def _build_test(
    directory: Path, design: Design | None, systems: str | None, clips: int, blocks: int
) -> None:
    from affetto.listening.building import build
    from affetto.listening.settings import SCALES, known_design
    from affetto.pipeline.speech import finished_speech

    if not design and directory.name not in SCALES:
        raise AffettoError(f"There is no test '{directory.name}'. To build it, give --design.")
    design = design or known_design(directory.name)
    speech = finished_speech()
    default_systems = [] if design == "cmos" else list(speech)
    build(
        directory, speech, design, systems.split(",") if systems else default_systems, clips, blocks
    )


def _release_worker(directory: Path, worker: str) -> None:
    from affetto.listening.settings import Card
    from affetto.listening.store import Store

    if not Card.of(directory).items:
        raise AffettoError(f"'{directory.name}' holds imported ratings, and has no id to release.")
    store = Store(directory)
    listener = next((row for row in store.read_listeners() if row.worker == worker), None)
    if listener is None:
        raise AffettoError(
            f"No listener of '{directory.name}' has the id '{worker}'. --listeners lists the ids."
        )
    store.create_tables()
    store.release_worker(worker)
    print(
        f"Released {worker}: the next browser that starts with this id continues the test, with "
        f"{len(listener.answers)} of {len(listener.trials)} pages saved."
    )
