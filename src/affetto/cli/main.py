"""The commands. Each imports what it needs only when it runs, so that `--help` is quick."""

import io
import sys

import typer

from affetto.cli.checks import check, doctor
from affetto.cli.listen import listen
from affetto.cli.say import say
from affetto.cli.scores import diff, score
from affetto.cli.signals import install_signal_handlers
from affetto.cli.voices import export, voice
from affetto.cli.workspace import gc, init, keys, run, use
from affetto.errors import AffettoError
from affetto.memory import tune_process

app = typer.Typer(
    help="Controllable, reproducible emotion for frozen text-to-speech models.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command()(use)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
for command in (check, doctor, diff, say, voice, export, score, listen, gc):
    app.command()(command)
app.command(hidden=True)(keys)


def main() -> None:
    tune_process(for_synthesis=sys.argv[1:2] != ["run"])  # jobs inherit the environment
    install_signal_handlers()
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a file name need not be valid UTF-8
    try:
        app()
    except (AffettoError, OSError) as error:
        sys.exit(f"Error: {error}")
