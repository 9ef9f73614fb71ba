"""From each clip's scores to a system's, with 95% bootstrap intervals and paired tests.

Clips that share a sentence, a speaker or a training seed are not independent, so each of those is
resampled whole. All systems get the same resamples, which makes their differences paired.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from affetto.scoring.bootstrap import (
    Bootstrap,
    Difference,
    compute_difference,
    compute_gap_closed,
    compute_interval,
)
from affetto.scoring.intervals import RATES, Interval, get_metric_range
from affetto.scoring.settings import ScoringSettings

__all__ = ["RATES", "Design", "Interval", "holm", "metrics_in", "summarise"]

FACTORS = "sentence", "speaker", "seed"
FEWEST_LEVELS = 10  # a factor with fewer says too little of other levels, and is taken as fixed


class Design:
    """What is resampled, for tables of clips that are to be compared."""

    def __init__(self, tables: Iterable[pd.DataFrame], settings: ScoringSettings) -> None:
        clips, self._settings = pd.concat(tables), settings
        self.levels = {name: clips[name].nunique() for name in FACTORS if name in clips}
        self.random = [name for name, count in self.levels.items() if count >= FEWEST_LEVELS]
        units = [[name] for name in self.random] + [self.random] * (len(self.random) > 1)
        # Repeated takes still go together: a system says them all alike.
        self._cell_columns = [name for name in ("sentence", "speaker", "emotion") if name in clips]
        self._clusters = {
            tuple(unit): {key: n for n, key in enumerate(sorted(set(_keys(clips, unit))))}
            for unit in units or [self._cell_columns]
        }

    def resample_metric(self, scores: pd.DataFrame, metric: str) -> Bootstrap:
        """Compute `metric` on `scores` and on each resample. Clips whose score is NaN are skipped."""
        values = scores[metric].to_numpy(float)
        is_scored = np.isfinite(values)
        weights = np.nan_to_num(is_scored * np.asarray(scores.get(f"{metric}_weight", 1.0)))
        # Emotion metrics weigh each emotion equally, however many clips it has.
        by_emotion = metric.startswith("emotion_")
        groups = pd.factorize(scores["emotion"])[0] if by_emotion else np.zeros(len(scores), int)
        replicates = []
        cluster_counts = []
        trial_counts = []
        for kind, (unit, clusters) in enumerate(self._clusters.items()):
            indices = np.array([clusters[key] for key in _keys(scores, unit)], int)
            sums = np.zeros((2, len(clusters), groups.max() + 1))
            np.add.at(sums[0], (indices, groups), np.nan_to_num(values) * weights)
            np.add.at(sums[1], (indices, groups), weights)
            drawn = _draws(len(clusters), self._settings.bootstrap, self._settings.seed, kind)
            totals, counts = drawn @ sums
            with np.errstate(invalid="ignore"):  # a resample may lack an emotion, or every clip
                replicates.append(np.nansum(totals / counts, 1) / np.count_nonzero(counts, axis=1))
            cluster_counts.append(np.count_nonzero(sums[1].sum(1)))
            trial_counts.append(_count_trials(indices, weights))
        cell_indices = scores.groupby(self._cell_columns, dropna=False).ngroup().to_numpy()
        cluster_trial_count = max(trial_counts[: len(self.random) or 1])
        return Bootstrap(
            metric=metric,
            replicates=np.array(replicates),
            cluster_counts=np.array(cluster_counts),
            cluster_name=" and ".join(self.random) or "clip",
            cell_trial_count=max(_count_trials(cell_indices, weights), cluster_trial_count),
            cluster_trial_count=cluster_trial_count,
            limits=get_metric_range(metric, scores[metric].min(), scores[metric].max()),
        )

    def summary(self, scores: pd.DataFrame) -> dict[str, Interval]:
        return {metric: self.interval(scores, metric) for metric in metrics_in(scores)}

    def difference(self, system: pd.DataFrame, baseline: pd.DataFrame, metric: str) -> Difference:
        return compute_difference(
            self.resample_metric(system, metric), self.resample_metric(baseline, metric)
        )

    def gap_closed(
        self, system: pd.DataFrame, base: pd.DataFrame, recordings: pd.DataFrame
    ) -> Interval | None:
        """(system − base) ÷ (recordings − base) in `emotion_uar`; None if there is hardly a gap."""
        return compute_gap_closed(
            *(self.resample_metric(scores, "emotion_uar") for scores in (system, base, recordings))
        )

    def interval(self, scores: pd.DataFrame, metric: str) -> Interval:
        return compute_interval(self.resample_metric(scores, metric))


def summarise(scores: pd.DataFrame, settings: ScoringSettings) -> dict[str, Interval]:
    return Design([scores], settings).summary(scores)


def holm[Key](p_values: Mapping[Key, float]) -> dict[Key, float]:
    order = sorted(p_values, key=p_values.__getitem__)
    scaled = [min(1, p_values[key] * (len(order) - rank)) for rank, key in enumerate(order)]
    return dict(zip(order, np.maximum.accumulate(scaled).tolist(), strict=True))


def metrics_in(scores: pd.DataFrame) -> list[str]:
    numbers = scores.drop(columns=["strength", "seed"], errors="ignore").select_dtypes("number")
    return [name for name in numbers.dropna(axis=1, how="all") if not name.endswith("_weight")]


def _count_trials(cluster_indices: np.ndarray, weights: np.ndarray) -> float:
    """Return the sum over clusters of the mean weight of their scored clips."""
    clip_counts = np.bincount(cluster_indices, weights > 0)
    return float((np.bincount(cluster_indices, weights) / np.maximum(clip_counts, 1)).sum())


def _keys(clips: pd.DataFrame, unit: Iterable[str]) -> Iterable[tuple]:
    return zip(*(clips[name].tolist() for name in unit), strict=True)


@lru_cache(8)
def _draws(clusters: int, count: int, seed: int, kind: int) -> np.ndarray:
    """How often each cluster is taken: once, then in each resample."""
    drawn = np.random.default_rng([seed, kind]).multinomial(
        clusters, [1 / clusters] * clusters, count
    )
    return np.vstack([np.ones(clusters), drawn])
