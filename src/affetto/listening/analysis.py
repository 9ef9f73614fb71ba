"""From ratings to tables. Intervals are Student's, over each listener's mean."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from affetto.listening.correlation import (
    MIN_CORRELATION_POINTS,
    compute_fisher_mean,
    compute_spearman,
)
from affetto.listening.ratings import Rating, Responses
from affetto.listening.screening import screen_listeners
from affetto.listening.settings import REFERENCE, SCALES
from affetto.scoring.summary import holm

Rows = dict[str, dict[str, dict[str, Any]]]  # by system, then column
OVERALL = "overall"


def analyse(responses: Responses) -> dict[str, Any]:
    card = responses.card
    table = pd.DataFrame(responses.ratings, columns=Rating._fields)
    excluded = screen_listeners(responses)
    kept = table[~table["listener"].isin(excluded) & ~table["repeat"].astype(bool)]
    order = {name: place for place, name in enumerate([REFERENCE, *card.systems])}
    kept = kept.sort_values(["system", "against"], key=lambda names: names.map(order))
    if card.design == "cmos":
        kept = kept.assign(system=kept["system"] + " vs " + kept["against"])
    tables: dict[str, Rows] = {}
    for question, own in kept.groupby("question", sort=False):
        rows = tables[str(question)] = {
            str(s): _means(mine, SCALES[card.design])
            for s, mine in own.groupby("system", sort=False)
        }
        for name, unit in (("p by sample", "clip"), ("p by listener", "listener")):
            for system, p in _wilcoxon(
                own, unit, None if card.design == "cmos" else card.systems
            ).items():
                rows[system][name] = {"p": p}
        if card.design == "intensity" and (own["system"] == REFERENCE).any():
            suffix = f" of {question}" if kept["question"].nunique() > 1 else ""
            tables[f"correlation{suffix}"] = _compute_correlations(own)
            tables[f"error{suffix}"] = _compute_errors(own)
    return {
        "design": card.design,
        "listeners": kept["listener"].nunique(),
        "excluded": excluded,
        "tables": tables,
    }


def compute_t_interval(listener_means: pd.Series, scale: tuple[int, int]) -> dict[str, Any]:
    """Return the mean with its 95% interval limited to `scale`, or the reason for having none."""
    mean = float(listener_means.mean())
    if len(listener_means) < 2:
        return {"value": mean, "no_interval": "one listener"}
    if listener_means.sem() < 1e-9:
        return {"value": mean, "no_interval": "all listeners have the same mean"}
    half_width = stats.t.ppf(0.975, len(listener_means) - 1) * listener_means.sem()
    low, high = np.clip([mean - half_width, mean + half_width], *scale).tolist()
    if (low, high) == scale:
        return {"value": mean, "no_interval": "too few listeners"}
    return {"value": mean, "low": low, "high": high}


def _means(own: pd.DataFrame, scale: tuple[int, int]) -> dict[str, dict[str, Any]]:
    means = own.pivot_table("value", "listener", "emotion")
    by_emotion = {
        str(emotion): compute_t_interval(means[emotion].dropna(), scale)
        for emotion in means
        if emotion
    }
    return by_emotion | {OVERALL: compute_t_interval(means.mean(axis=1), scale)}


def _wilcoxon(own: pd.DataFrame, unit: str, systems: Sequence[str] | None) -> dict[str, float]:
    """With Holm's correction: against the first of `systems`, or else against no preference."""
    means = own.pivot_table("value", unit, "system")
    if systems is not None:
        if not systems or systems[0] not in means:
            return {}
        means = means.sub(means.pop(systems[0]), axis=0)
    gaps = {str(name): means[name].dropna().round(9) for name in means}  # so that ties are ties
    return holm(
        {
            name: stats.wilcoxon(own).pvalue if own.any() else 1
            for name, own in gaps.items()
            if len(own)
        }
    )


def _pair_with_reference(ratings: pd.DataFrame) -> Iterator[tuple[str, dict[str, pd.DataFrame]]]:
    """Yield each system with, by emotion, its and the reference's mean rating of each clip."""
    means = ratings.pivot_table("value", ["emotion", "clip"], "system", sort=False)
    for system in map(str, means):
        pairs = pd.DataFrame({"system": means[system], "reference": means[REFERENCE]}).dropna()
        groups = pairs.groupby(level="emotion")
        yield system, {str(name) or OVERALL: group.droplevel("emotion") for name, group in groups}


def _compute_errors(ratings: pd.DataFrame) -> Rows:
    """Return each system's mean absolute error from the reference, by emotion and overall."""
    rows: Rows = {}
    for system, by_emotion in _pair_with_reference(ratings):
        errors = {
            emotion: (pairs["system"] - pairs["reference"]).abs().mean()
            for emotion, pairs in by_emotion.items()
        }
        if errors:
            errors.setdefault(OVERALL, np.mean(list(errors.values())))
        rows[system] = {emotion: {"value": float(error)} for emotion, error in errors.items()}
    return rows


def _compute_correlations(ratings: pd.DataFrame) -> Rows:
    """Return each system's Spearman correlation with the reference, by emotion and overall.

    Clips that share one reference recording are averaged into one point: differences between
    ratings of the same audio are noise.
    """
    references = ratings[ratings["system"] == REFERENCE]
    reference_ids = {
        clip: audio or clip
        for clip, audio in zip(references["clip"], references["audio"], strict=True)
    }
    rows: Rows = {}
    for system, by_emotion in _pair_with_reference(ratings):
        row = rows[system] = {}
        point_counts = []
        for emotion, pairs in by_emotion.items():
            points = pairs.groupby(reference_ids).mean().round(9)  # so that ties are exact
            if len(points) >= MIN_CORRELATION_POINTS and points.nunique().min() > 1:
                rho, p = compute_spearman(points["system"], points["reference"])
                row[emotion] = {"value": rho, "p": p}
                point_counts.append(len(points))
        if row and len(row) == len(by_emotion):
            mean = compute_fisher_mean([cell["value"] for cell in row.values()], point_counts)
            row.setdefault(OVERALL, {"value": mean})
    return rows
