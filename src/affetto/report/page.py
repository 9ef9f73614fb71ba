"""Filling in the report's template."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined

from affetto.audio.settings import MelSettings
from affetto.audio.waveform import Speech
from affetto.report import figures
from affetto.report.samples import Samples, free_samples, held_out_samples, worst_samples
from affetto.scoring.settings import RECORDINGS


def write_pages(
    output_directory: Path,
    template: Path,
    speech: Mapping[str, Path],
    scores: Mapping[str, pd.DataFrame],
    has_recordings: bool,
    runs: Mapping[str, Any],
    mel: MelSettings,
    **facts: Any,
) -> None:
    """Write `index.html`, which has no corpus audio and can be shared.

    With `has_recordings`, also write the same page with the recordings. Its name has a hash of its
    content: DVC does not track it, so a fixed name could lead to another commit's page.
    """
    encoded_audio: dict[bytes, str] = {}

    def encode_audio(clip: Speech) -> str:
        if (key := sha256(clip.audio.tobytes()).digest()) not in encoded_audio:
            encoded_audio[key] = figures.sound(clip)
        return encoded_audio[key]

    def draw(samples: Samples) -> str:
        emotions = [clip.emotion for clip in samples.columns]
        grid = {
            system: dict(zip(emotions, row, strict=True))
            for (system, strength), row in samples.rows.items()
            if strength == 1
        }
        return figures.spectrograms(grid, mel)

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(sound=encode_audio, spectrograms=draw)
    page = environment.from_string(template.read_text(encoding="utf-8"))
    histories = {name: run["history"] for name, run in runs.items() if len(run["history"]) > 1}
    curves = figures.curves(histories) if histories else None

    def render_page(systems: Mapping[str, Path], recordings_page: str | None) -> bytes:
        return page.render(
            samples=held_out_samples(speech[RECORDINGS], systems),
            free_samples=free_samples(systems),
            worst=worst_samples(systems, scores),
            has_recordings=RECORDINGS in systems,
            recordings_page=recordings_page,
            runs=runs,
            curves=curves,
            **facts,
        ).encode()

    recordings_page = None
    if has_recordings:
        content = render_page(speech, None)
        recordings_page = f"with_recordings_{sha256(content).hexdigest()[:8]}.html"
        (output_directory / recordings_page).write_bytes(content)
    synthetic = {name: directory for name, directory in speech.items() if name != RECORDINGS}
    (output_directory / "index.html").write_bytes(render_page(synthetic, recordings_page))
