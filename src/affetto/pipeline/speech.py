"""Where each system's speech is."""

from pathlib import Path

from affetto.errors import AffettoError
from affetto.pipeline.job import folder_of
from affetto.pipeline.workspace import read_params
from affetto.scoring.settings import RECORDINGS


def finished_speech() -> dict[str, Path]:
    params = read_params().expanded()
    speech = {RECORDINGS: folder_of("recordings", "")} | {
        name: folder_of("gather" if name in params.outside else "synthesise", name)
        for name in (*params.systems, *params.outsiders)
        if name not in params.repeats
    }
    for name, folder in speech.items():
        if not any(folder.glob("**/*.done")):
            raise AffettoError(f"There is no speech of {name} yet. Type `affetto run` first.")
    return speech
