"""The report's pictures and sounds, as data URIs, so that the page needs no other file."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import soundfile
from matplotlib.figure import Figure

from affetto.audio.mel import log_mel
from affetto.audio.pitch import CEILING_HZ, FLOOR_HZ, pitch_track
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import Speech


def _uri(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{b64encode(content.getvalue()).decode()}"


def picture(figure: Figure) -> str:
    figure.savefig(content := io.BytesIO(), format="webp", dpi=110)
    return _uri("image/webp", content)


def sound(speech: Speech) -> str:
    if speech.silent:  # a file with no samples would not play
        speech = Speech(np.zeros(12_000, np.float32), 24_000)
    soundfile.write(content := io.BytesIO(), speech.at(24_000), 24_000, format="MP3")
    return _uri("audio/mpeg", content)


def curves(histories: Mapping[str, Sequence[dict[str, Any]]]) -> str:
    down, across = -(-len(histories) // 3), min(len(histories), 3)
    figure = Figure((4.6 * across, 3 * down), layout="constrained")
    panels = [figure.add_subplot(down, across, place + 1) for place in range(len(histories))]
    for axes, (name, history) in zip(panels, histories.items(), strict=True):
        for kind, style in (("train", "-"), ("validation", "o-")):
            rows = [row for row in history if kind in row]
            axes.plot(
                [row["step"] for row in rows],
                [row[kind]["loss"] for row in rows],
                style,
                label=kind,
            )
        axes.set(title=name, xlabel="step", ylabel="loss")
        axes.legend(frameon=False)
    return picture(figure)


def spectrograms(grid: Mapping[str, Mapping[str, Speech]], mel: MelSettings) -> str:
    """A column for each emotion: every system's mel, and below them their pitch."""
    emotions = list(next(iter(grid.values())))
    figure = Figure((2 + 2.6 * len(emotions), 1.5 * len(grid) + 2.2), layout="constrained")
    heights = [1] * len(grid) + [1.4]
    panels = figure.subplots(
        len(grid) + 1,
        len(emotions),
        squeeze=False,
        sharex=True,
        sharey="row",
        height_ratios=heights,
    )
    for (*mel_axes, pitch_axes), emotion in zip(panels.T, emotions, strict=True):
        mel_axes[0].set_title(emotion, parse_math=False)
        for axes, (name, row) in zip(mel_axes, grid.items(), strict=True):
            if (speech := row[emotion]).seconds < 0.1:
                continue
            frames, extent = (
                log_mel(speech.at(mel.sample_rate), mel),
                (0, speech.seconds, 0, mel.bands),
            )
            axes.imshow(
                frames.T, "magma", aspect="auto", origin="lower", extent=extent, vmin=-10, vmax=1
            )
            axes.set_yticks([])
            axes.set_ylabel(name * (emotion == emotions[0]), rotation=0, ha="right", size=8)
            pitch_axes.plot(*pitch_track(speech), ".", markersize=2.5, label=name)
        pitch_axes.set(xlabel="seconds", ylim=(FLOOR_HZ, CEILING_HZ))
    longest = np.max([speech.seconds for row in grid.values() for speech in row.values()])
    panels[-1, 0].set(ylabel="pitch, Hz", xlim=(0, longest))
    panels[-1, 0].legend(frameon=False, fontsize=7, markerscale=3)
    return picture(figure)


def trajectories(states: Mapping[float, np.ndarray]) -> str:
    """`states` are (time, hidden), by duration in milliseconds, the shortest first."""
    figure = Figure((9, 2.8), layout="constrained")
    along, apart = figure.subplots(1, 2)
    together = np.concatenate(list(states.values()))
    centre, shortest = together.mean(0), next(iter(states.values()))
    component = np.linalg.svd(together - centre, full_matrices=False).Vh[0]
    for milliseconds, own in states.items():
        share = np.linspace(0, 1, len(own))
        along.plot(share * milliseconds, (own - centre) @ component, label=f"{milliseconds:.0f} ms")
        apart.plot(share, np.linalg.norm(own - shortest, axis=1))
    along.set(xlabel="milliseconds", ylabel="first principal component")
    apart.set(xlabel="share of the vowel", ylabel="distance from the shortest's")
    along.legend(frameon=False, fontsize=8)
    return picture(figure)
