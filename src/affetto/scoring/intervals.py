"""95% confidence intervals from a value and its variance, kept within the metric's range."""

from math import inf, log, sqrt
from typing import Any, NamedTuple

from scipy.special import ndtri, stdtr, stdtrit

# Either {"value", "low", "high"}, or {"value", "no_interval"} with the reason as a short string.
Interval = dict[str, Any]
Bounds = tuple[float, float]

QUANTILE = 0.975
Z = float(ndtri(QUANTILE))
UNBOUNDED = (-inf, inf)
RATES = ("emotion_uar", "emotion_uar_prosody", "speaker_match")  # each clip scores 0 or 1
METRIC_RANGES: dict[str, Bounds] = {
    **dict.fromkeys(RATES, (0.0, 1.0)),
    "emotion_confidence": (0.0, 1.0),
    "emotion_cosine": (-1.0, 1.0),
    "speaker_similarity": (-1.0, 1.0),
    "wer": (0.0, 1.0),
    "mcd": (0.0, inf),
    "log_f0_rmse": (0.0, log(20)),
}


class StudentEstimate(NamedTuple):
    """An estimate whose standardized error has Student's t distribution."""

    center: float
    variance: float
    degrees_of_freedom: float

    @property
    def critical_value(self) -> float:
        return float(stdtrit(self.degrees_of_freedom, QUANTILE))

    def compute_bounds(self) -> Bounds:
        margin = self.critical_value * sqrt(self.variance)
        return self.center - margin, self.center + margin

    def compute_p_value(self) -> float:
        """Return the two-sided p-value against 0. `variance` must be positive."""
        return float(2 * stdtr(self.degrees_of_freedom, -abs(self.center) / sqrt(self.variance)))


def get_metric_range(metric: str, minimum: float, maximum: float) -> Bounds:
    """Return the range of `metric`, extended to the `minimum` and `maximum` score of any clip.

    The extension matters for `wer`, which exceeds 1 if the recognizer inserts enough words.
    """
    low, high = METRIC_RANGES.get(metric, (0.0, inf) if metric.endswith("_loss") else UNBOUNDED)
    return min(low, minimum), max(high, maximum)


def build_interval(value: float, bounds: Bounds, limits: Bounds = UNBOUNDED) -> Interval:
    """Truncate `bounds` to `limits`. That keeps the coverage, as the true value is within them."""
    low = min(max(bounds[0], limits[0]), value)
    high = max(min(bounds[1], limits[1]), value)
    return {"value": _round_number(value), "low": _round_number(low), "high": _round_number(high)}


def omit_interval(value: float, reason: str) -> Interval:
    return {"value": _round_number(value), "no_interval": reason}


def compute_wilson_bounds(rate: float, trial_count: float) -> Bounds:
    """Return Wilson's score interval for a `rate` in [0, 1]."""
    center = trial_count * rate + Z**2 / 2
    margin = Z * sqrt(trial_count * rate * (1 - rate) + Z**2 / 4)
    return (center - margin) / (trial_count + Z**2), (center + margin) / (trial_count + Z**2)


def compute_quasi_poisson_bounds(estimate: StudentEstimate) -> Bounds:
    """Return the score interval for a positive mean whose variance is proportional to it."""
    scale = estimate.critical_value**2 * estimate.variance / estimate.center
    margin = sqrt(scale * estimate.center + scale**2 / 4)
    return estimate.center + scale / 2 - margin, estimate.center + scale / 2 + margin


def adjust_rate_difference(estimate: StudentEstimate, trial_count: float) -> StudentEstimate:
    """Add one discordant pair in each direction to `trial_count` pairs, as Bonett and Price do.

    The variance is then positive even if all pairs have the same difference.
    """
    total = trial_count + 2
    center = trial_count * estimate.center / total
    mean_square = trial_count * estimate.variance + estimate.center**2
    variance = ((trial_count * mean_square + 2) / total - center**2) / total
    return estimate._replace(center=center, variance=variance)


def compute_fieller_bounds(
    numerator: StudentEstimate, denominator: StudentEstimate, difference_variance: float
) -> Bounds | None:
    """Return Fieller's interval for a ratio, or None if the denominator's interval contains 0.

    Args:
        difference_variance: The variance of numerator − denominator, which gives their covariance.
    """
    critical_square = max(numerator.critical_value, denominator.critical_value) ** 2
    covariance = (numerator.variance + denominator.variance - difference_variance) / 2
    # The three variances are estimated separately, so they can imply a correlation beyond ±1.
    limit = sqrt(numerator.variance * denominator.variance)
    covariance = min(max(covariance, -limit), limit)
    # The bounds are the roots of quadratic·x² − 2·linear·x + constant.
    quadratic = denominator.center**2 - critical_square * denominator.variance
    linear = numerator.center * denominator.center - critical_square * covariance
    constant = numerator.center**2 - critical_square * numerator.variance
    if quadratic <= 0:
        return None
    margin = sqrt(max(linear**2 - quadratic * constant, 0))
    return (linear - margin) / quadratic, (linear + margin) / quadratic


def _round_number(number: float) -> float:
    return round(float(number), 6) + 0.0  # the addition turns -0.0 into 0.0
