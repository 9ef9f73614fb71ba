"""`affetto say`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from affetto.errors import AffettoError
from affetto.text.markup import Ssml

if TYPE_CHECKING:
    from affetto.voice.voice import Voice

PRONUNCIATIONS = Path("pronunciations.csv")
STANDARD_INPUT = Path("/dev/stdin")  # the file itself, if the shell redirected one
MOST_BYTES = 20_000_000


def say(
    voice: Annotated[Path, typer.Option(help="A folder such as results/voices/kokoro_dtrf.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A .wav, .flac, .ogg or .mp3 file; for a table, a folder."
        ),
    ],
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="Or - for standard input.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A file that holds the text.")] = None,
    table: Annotated[
        Path | None, typer.Option(help="A table of lines, each with its own file.")
    ] = None,
    ssml: Annotated[
        bool, typer.Option("--ssml", help="Read markup, as a .ssml file always is.")
    ] = False,
    speaker: Annotated[str | None, typer.Option(help="The voice's first, unless given.")] = None,
    emotion: Annotated[
        str, typer.Option(help="A name, or a blend: happy:0.7,surprise:0.3.")
    ] = "neutral",
    intensity: Annotated[
        float | None, typer.Option(help="From 0 to 1, through the calibrated range.")
    ] = None,
    strength: Annotated[
        float | None, typer.Option(help="The raw α, from 0 to 3; 1 unless given.")
    ] = None,
    reference: Annotated[Path | None, typer.Option(help="A clip whose emotion to take.")] = None,
    rate: Annotated[float, typer.Option(help="Speed, from 0.25 to 4.")] = 1.0,
    seed: int = 0,
    timings: Annotated[
        Path | None, typer.Option(help="Words' times, as .json, .srt or .vtt.")
    ] = None,
    pronunciations: Annotated[
        Path | None,
        typer.Option(help=f"A table of word and say; {PRONUNCIATIONS}, if there is one."),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace files that Affetto did not write, or that changed."
        ),
    ] = False,
) -> None:
    """Speak a text, a file or a table of lines."""
    if sum(source is not None for source in (text, file, table)) != 1:
        raise AffettoError("Give one of a text, - for standard input, --file and --table.")
    if table and (timings or reference):
        raise AffettoError("A table takes neither --timings nor --reference. Leave it out.")
    from affetto import load
    from affetto.audio.writing import require_audio_suffix
    from affetto.voice.files import list_voice_files
    from affetto.voice.timings import require_timings_suffix

    if not pronunciations and PRONUNCIATIONS.exists():
        pronunciations = PRONUNCIATIONS
    inputs = list_voice_files(voice.expanduser())
    inputs += [path.expanduser() for path in (file, reference, pronunciations) if path]
    options: dict[str, Any] = {
        "speaker": speaker,
        "emotion": emotion,
        "strength": strength,
        "intensity": intensity,
        "rate": rate,
        "seed": seed,
    }
    if table:
        from affetto.voice.dialogue import DialogueTable

        dialogue = DialogueTable(table, output, inputs=inputs, overwrite=overwrite)
        counts = dialogue.synthesize(load(voice, None, pronunciations), options, ssml=ssml)
        print(
            f"Spoke {counts.synthesized} lines into {output}; {counts.up_to_date} were up to date."
        )
        if unread := dialogue.unread_columns:
            print(f"These columns were not read: {', '.join(unread)}.", file=sys.stderr)
        return
    require_audio_suffix(output)
    if timings:
        require_timings_suffix(timings)
    if text == "-":
        inputs.append(STANDARD_INPUT)
    check_outputs = partial(
        _check_outputs,
        [output, timings] if timings else [output],
        voice,
        inputs,
        overwrite=overwrite,
    )
    check_outputs()
    if text is None or text == "-":
        text = _read(file)
    if ssml or (file and file.suffix.lower() == ".ssml"):
        text = Ssml(text)
    loaded = load(voice, None, pronunciations)
    _write_speech(loaded, text, options | {"reference": reference}, output, timings, check_outputs)


def _check_outputs(
    outputs: list[Path], voice_directory: Path, inputs: list[Path], *, overwrite: bool
) -> None:
    from affetto.overwriting import check_replaceable, is_unchanged_output
    from affetto.voice.files import VOICE_FILES
    from affetto.voice.line_record import is_unchanged_line

    check_replaceable(
        outputs,
        inputs=inputs,
        overwrite=overwrite,
        is_unchanged=lambda path: is_unchanged_output(path) or is_unchanged_line(path),
    )
    for path in outputs:
        if (
            path.name in VOICE_FILES
            and path.parent.resolve() == voice_directory.expanduser().resolve()
        ):
            raise AffettoError(f"{path} would be read as part of the voice. Choose another path.")


def _read(file: Path | None) -> str:
    from affetto.corpus.folders import decoded

    with file.open("rb") if file else sys.stdin.buffer as source:
        if len(content := source.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise AffettoError(f"The text is over {MOST_BYTES // 10**6} MB. Speak it in parts.")
    return decoded(content)


def _write_speech(
    voice: Voice,
    text: str,
    options: dict[str, Any],
    audio_path: Path,
    timings_path: Path | None,
    check_outputs: Callable[[], None],
) -> None:
    """Write the audio and the timings. Neither replaces its old file until both are complete."""
    from affetto.audio.writing import open_encoder
    from affetto.files import atomic
    from affetto.overwriting import record_output
    from affetto.voice.timings import write_timings

    chunks = voice.stream(text, **options, prompt=False)
    words: list[Any] = []
    with ExitStack() as renames:
        with open_encoder(renames.enter_context(atomic(audio_path)), voice.sample_rate) as write:
            for chunk in chunks:
                write(chunk.audio)
                words += chunk.words
        if timings_path:
            write_timings(renames.enter_context(atomic(timings_path)), words)
        check_outputs()  # a file may have been created or edited during a long text
    record_output(audio_path)
    if timings_path:
        record_output(timings_path)
