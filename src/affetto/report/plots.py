"""The figures that a paper would print."""

from collections.abc import Iterator, Mapping
from itertools import combinations, cycle
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affetto.report.figures import picture
from affetto.scoring.intervals import Interval
from affetto.scoring.results import Results, tested
from affetto.scoring.settings import RECORDINGS

AXES, ACROSS = ("valence", "arousal", "dominance"), 4
STYLE = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 9, "legend.frameon": False}


class Plot(NamedTuple):
    name: str
    caption: str
    picture: str


def draw_plots(
    folder: Path,
    results: Results,
    scores: Mapping[str, pd.DataFrame],
    points: Mapping[str, pd.DataFrame],
) -> Iterator[Plot]:
    """Each is saved as a PDF, too."""
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        for name, caption, figure in _figures(results, scores, points):
            folder.mkdir(exist_ok=True)
            figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
            yield Plot(name, caption, picture(figure))


def _figures(
    results: Results, scores: Mapping[str, pd.DataFrame], points: Mapping[str, pd.DataFrame]
) -> Iterator[tuple[str, str, Figure]]:
    if "judged" in scores[RECORDINGS]:
        yield (
            "confusions",
            "What the judge names, as a share of each intended emotion",
            _confusions(scores),
        )
    dials = [
        name
        for name, gaps in results.gap_by_strength.items()
        if len(gaps) > 1 and all(gaps.values())
    ]
    if dials := [
        n for n in dials if all("speaker_similarity" in row for row in results.sweep[n].values())
    ]:
        yield (
            "trade_off",
            "The emotion gap closed against speaker similarity, as α grows",
            _trade_off(results, dials),
        )
    for name, own in points.items():
        if len(own):
            caption = f"{name} by valence, arousal and dominance: clips at α = 1, and means by α"
            yield f"vad_{name}", caption, _vad(own)
            yield (
                f"tsne_{name}",
                f"t-SNE of the speaker and emotion embeddings of {name}",
                _tsne(tested(own)),
            )


def _panels(count: int, across: int, size: float) -> tuple[Figure, list[Axes]]:
    down, across = -(-count // across), min(count, across)
    figure = Figure((max(size * across, 4.5), 0.9 * size * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _confusions(scores: Mapping[str, pd.DataFrame]) -> Figure:
    clips = {name: tested(table) for name, table in scores.items()}
    meant = sorted(set(clips[RECORDINGS]["emotion"]))
    named = meant + sorted({name for own in clips.values() for name in own["judged"]} - set(meant))
    figure, panels = _panels(len(clips), ACROSS, 2.7)
    for axes, (name, own) in zip(panels, clips.items(), strict=True):
        shares = pd.crosstab(own["emotion"], own["judged"], normalize="index")
        shares = shares.reindex(index=meant, columns=named, fill_value=0).to_numpy(float)
        axes.imshow(shares, "Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(named)), named, rotation=40, ha="right")
        axes.set(title=name, yticks=range(len(meant)), yticklabels=meant)
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else "black"
            axes.text(
                column,
                row,
                f"{share:.0%}" * bool(share),
                ha="center",
                va="center",
                color=colour,
                size=8,
            )
    return figure


def _tabulate_intervals(intervals: Mapping[str, Interval | None]) -> pd.DataFrame:
    """Return a row for each interval. Omitted bounds are NaN, which draws no error bar."""
    return pd.DataFrame(intervals).T.reindex(columns=["value", "low", "high"]).astype(float)


def _trade_off(results: Results, systems: list[str]) -> Figure:
    figure, (axes,) = _panels(1, 1, 4.6)
    for name in systems:
        gaps = _tabulate_intervals(results.gap_by_strength[name])
        likeness = _tabulate_intervals(
            {a: results.sweep[name][a]["speaker_similarity"] for a in gaps.index}
        )
        errors = [(own[["low", "high"]].T - own["value"]).abs() for own in (gaps, likeness)]
        axes.errorbar(
            likeness["value"], gaps["value"], errors[0], errors[1], "o-", elinewidth=0.6, label=name
        )
        for a in gaps.index:
            place = likeness["value"][a], gaps["value"][a]
            axes.annotate(f"{float(a):g}", place, (4, -11), textcoords="offset points")
    real = results.metrics[RECORDINGS]["speaker_similarity"]["value"]
    axes.plot(real, 1, "k*", markersize=10, label=RECORDINGS)
    axes.set(xlabel="speaker similarity", ylabel="gap closed")
    axes.legend(loc="lower left")
    return figure


def _vad(points: pd.DataFrame) -> Figure:
    points = points.join(pd.DataFrame(points["vad"].tolist(), columns=AXES))
    figure, panels = _panels(3, 3, 3.5)
    for axes, (x, y) in zip(panels, combinations(AXES, 2), strict=True):
        for number, (emotion, own) in enumerate(points.groupby("emotion")):
            means = own.groupby("strength")[[x, y]].mean()
            axes.scatter(tested(own)[x], tested(own)[y], 8, f"C{number}", alpha=0.35)
            axes.plot(means[x], means[y], "o-", color=f"C{number}", markersize=4, label=emotion)
            apart = means[means.diff().abs().max(axis=1) > 0.06]  # or the labels would overlap
            for strength, place in apart.iterrows():
                axes.annotate(
                    f"{strength:g}", tuple(place), (3, 3), textcoords="offset points", size=7
                )
        axes.set(xlabel=x, ylabel=y)
    panels[0].legend()
    return figure


def _tsne(points: pd.DataFrame) -> Figure:
    figure, panels = _panels(2, 2, 4.4)
    for axes, kind in zip(panels, ("speaker", "emotion"), strict=True):
        colours = {emotion: f"C{n}" for n, emotion in enumerate(sorted(set(points["emotion"])))}
        for (speaker, own), marker in zip(points.groupby("speaker"), cycle("o^sDvP*X<>")):
            x, y = np.array(own[f"by_{kind}"].tolist()).T
            axes.scatter(
                x, y, s=16, c=own["emotion"].map(colours).tolist(), marker=marker, alpha=0.7
            )
            axes.scatter([], [], 16, "grey", marker=marker, label=speaker)
        for emotion, colour in colours.items():
            axes.scatter([], [], 16, colour, marker="s", label=emotion)
        axes.set(title=f"{kind} embeddings", xticks=[], yticks=[])
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
