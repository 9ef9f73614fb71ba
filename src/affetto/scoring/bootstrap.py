"""One system's cluster bootstrap of a metric, and the intervals and paired tests that it gives."""

from typing import NamedTuple

import numpy as np

from affetto.scoring.intervals import (
    RATES,
    Bounds,
    Interval,
    StudentEstimate,
    Z,
    adjust_rate_difference,
    build_interval,
    compute_fieller_bounds,
    compute_quasi_poisson_bounds,
    compute_wilson_bounds,
    omit_interval,
)

MIN_VARIANCE = 1e-24  # a smaller one is rounding error
MIN_PERCENTILE_DEGREES = 9  # with fewer degrees of freedom, the resamples have no usable tails
MIN_GAP = 0.2


class Bootstrap(NamedTuple):
    """A metric on a table of clips and on its resamples.

    A trial is a clip, or a word for `wer`. A cell is a sentence, speaker and emotion.
    """

    metric: str
    # Shape (cluster kind, 1 + resample). Column 0 is the table itself. With several random factors,
    # the last kind is their cross product.
    replicates: np.ndarray
    cluster_counts: np.ndarray  # of each kind, counting only clusters that have a score
    cluster_name: str
    cell_trial_count: float  # with each cell counted as one clip
    cluster_trial_count: float  # with each cluster of the largest factor counted as one clip
    limits: Bounds

    @property
    def value(self) -> float:
        return float(self.replicates[0, 0])

    @property
    def has_one_cluster(self) -> bool:
        return bool(self.cluster_counts.max() < 2)


class Difference(NamedTuple):
    interval: Interval
    p: float  # two-sided, against 0


def compute_interval(sample: Bootstrap) -> Interval:
    """Return the metric's value with its 95% interval."""
    if sample.has_one_cluster and sample.metric not in RATES:
        return omit_interval(sample.value, f"only one {sample.cluster_name}")
    estimate, errors = _estimate_errors(sample)
    if sample.metric in RATES:
        bounds = _compute_rate_bounds(sample, estimate)
    elif sample.metric == "wer":
        bounds = _compute_wer_bounds(sample, estimate)
    else:
        bounds = _compute_mean_bounds(estimate, errors)
    return build_interval(sample.value, bounds, sample.limits)


def compute_difference(system: Bootstrap, baseline: Bootstrap) -> Difference:
    """Return `system` − `baseline`. Both must come from one `Design`, which pairs the resamples."""
    sample = _subtract_samples(system, baseline)
    if sample.has_one_cluster and sample.metric not in RATES:
        return Difference(omit_interval(sample.value, f"only one {sample.cluster_name}"), 1.0)
    if sample.metric in (*RATES, "wer"):
        estimate = _estimate_rate_difference(sample)
        bounds = estimate.compute_bounds()
    else:
        estimate, errors = _estimate_errors(sample)
        bounds = _compute_mean_bounds(estimate, errors)
    if estimate.variance > MIN_VARIANCE:
        p_value = estimate.compute_p_value()
    elif sample.value**2 > MIN_VARIANCE:
        p_value = 0.5**estimate.degrees_of_freedom  # the sign test, with all clusters on one side
    else:
        p_value = 1.0
    return Difference(build_interval(sample.value, bounds, sample.limits), p_value)


def compute_gap_closed(
    system: Bootstrap, base: Bootstrap, recordings: Bootstrap
) -> Interval | None:
    """Return (system − base) ÷ (recordings − base) of a rate, or None for a gap under `MIN_GAP`."""
    gap = recordings.value - base.value
    if gap < MIN_GAP:
        return None
    value = (system.value - base.value) / gap
    bounds = compute_fieller_bounds(
        numerator=_estimate_rate_difference(_subtract_samples(system, base)),
        denominator=_estimate_rate_difference(_subtract_samples(recordings, base)),
        difference_variance=_estimate_rate_difference(
            _subtract_samples(system, recordings)
        ).variance,
    )
    if bounds is None:
        return omit_interval(value, "the gap's own interval contains 0")
    return build_interval(value, bounds)


def _subtract_samples(first: Bootstrap, second: Bootstrap) -> Bootstrap:
    return first._replace(
        replicates=first.replicates - second.replicates,
        cluster_counts=np.minimum(first.cluster_counts, second.cluster_counts),
        cell_trial_count=min(first.cell_trial_count, second.cell_trial_count),
        cluster_trial_count=min(first.cluster_trial_count, second.cluster_trial_count),
        limits=(first.limits[0] - second.limits[1], first.limits[1] - second.limits[0]),
    )


def _estimate_errors(sample: Bootstrap) -> tuple[StudentEstimate, np.ndarray]:
    """Return the estimate, and the error of each resample, scaled to the estimate's variance."""
    if sample.has_one_cluster:
        return StudentEstimate(sample.value, 0.0, 1), np.zeros(1)
    is_resampled = sample.cluster_counts > 1
    counts = sample.cluster_counts[is_resampled]
    replicates = sample.replicates[is_resampled]
    errors = (replicates[:, 1:] - replicates[:, :1]) * np.sqrt(counts / (counts - 1))[:, None]
    errors = errors[:, np.isfinite(errors).all(0)]
    degrees = float(counts.min() - 1)
    if len(errors) == 1 or not errors[:-1].any():
        return StudentEstimate(sample.value, float(errors[0].var()), degrees), errors[0]
    # Each crossed factor's variance includes the residual variance, which must count only once.
    # The floor is low, since a higher one makes intervals too wide where no factor has an effect.
    factor_variances = errors[:-1].var(1)
    variance = max(
        factor_variances.sum() - (len(factor_variances) - 1) * errors[-1].var(),
        factor_variances.max() / 2,
    )
    if variance <= MIN_VARIANCE:
        return StudentEstimate(sample.value, 0.0, degrees), np.zeros(1)
    satterthwaite_degrees = variance**2 / (factor_variances**2 / (counts[:-1] - 1)).sum()
    summed = errors[:-1].sum(0)
    estimate = StudentEstimate(sample.value, variance, max(satterthwaite_degrees, degrees))
    return estimate, summed * np.sqrt(variance / summed.var())


def _estimate_rate_difference(sample: Bootstrap) -> StudentEstimate:
    estimate = adjust_rate_difference(_estimate_errors(sample)[0], sample.cell_trial_count)
    if sample.metric in RATES:  # the two added pairs are whole clips; for wer they are only words
        return estimate._replace(degrees_of_freedom=estimate.degrees_of_freedom + 2)
    return estimate


def _compute_mean_bounds(estimate: StudentEstimate, errors: np.ndarray) -> Bounds:
    if estimate.degrees_of_freedom < MIN_PERCENTILE_DEGREES:
        return estimate.compute_bounds()
    low, high = estimate.critical_value / Z * np.percentile(errors, [2.5, 97.5])
    return estimate.center + low, estimate.center + high


def _compute_rate_bounds(sample: Bootstrap, estimate: StudentEstimate) -> Bounds:
    """Return Wilson's interval on the effective sample size."""
    rate = min(max(sample.value, 0.0), 1.0)
    trial_count = sample.cell_trial_count
    if estimate.variance > MIN_VARIANCE:
        inflated_variance = estimate.variance * (estimate.critical_value / Z) ** 2
        trial_count = min(trial_count, rate * (1 - rate) / inflated_variance)
    low, high = compute_wilson_bounds(rate, trial_count)
    # A few events cannot show how strongly events cluster, so they must not give a tighter bound
    # than no events do.
    zero_event_bound = compute_wilson_bounds(0, sample.cluster_trial_count)[1]
    return min(low, 1 - zero_event_bound), max(high, zero_event_bound)


def _compute_wer_bounds(sample: Bootstrap, estimate: StudentEstimate) -> Bounds:
    """Return the quasi-Poisson interval, extended to contain Wilson's on independent words."""
    candidates = [compute_quasi_poisson_bounds(estimate)] if sample.value > 0 else []
    if sample.value <= 1:
        candidates.append(compute_wilson_bounds(sample.value, sample.cell_trial_count))
    lows, highs = zip(*candidates, strict=True)
    return min(lows), max(*highs, compute_wilson_bounds(0, sample.cluster_trial_count)[1])
