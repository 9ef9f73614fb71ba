"""Intervals stay in the metric's range, cover the true value, or are omitted with a reason."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm, ttest_1samp

from affetto.scoring.settings import ScoringSettings
from affetto.scoring.summary import Design, summarise

SETTINGS = ScoringSettings(bootstrap=400)
RANGES = {
    "emotion_uar": (0, 1),
    "speaker_match": (0, 1),
    "emotion_confidence": (0, 1),
    "speaker_similarity": (-1, 1),
    "wer": (0, 1),
}


def build_scores(metric, values, clips_per_sentence=1, **columns):
    indices = np.arange(len(values))
    clips = {
        "sentence": indices // clips_per_sentence,
        "speaker": indices % clips_per_sentence,
        "emotion": "sad",
        metric: np.asarray(values, float),
    }
    return pd.DataFrame(clips | columns)


def compute_interval(metric, values, **options):
    return summarise(build_scores(metric, values, **options), SETTINGS)[metric]


def compute_difference(metric, first, second, **options):
    tables = [build_scores(metric, values, **options) for values in (first, second)]
    return Design(tables, SETTINGS).difference(*tables, metric)


@given(
    st.sampled_from(sorted(RANGES)),
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=2, max_size=14),
)
def test_intervals_and_paired_differences_stay_in_range(metric, pairs):
    low, high = RANGES[metric]
    first, second = low + (high - low) * np.array(pairs).T
    if metric in ("emotion_uar", "speaker_match"):
        first, second = first.round(), second.round()
    interval = compute_interval(metric, first)
    assert low <= interval["low"] <= interval["value"] <= interval["high"] <= high
    change = compute_difference(metric, first, second).interval
    assert low - high <= change["low"] <= change["value"] <= change["high"] <= high - low


@pytest.mark.parametrize("metric", ["mcd", "speaker_similarity", "wer", "flow_loss"])
@pytest.mark.parametrize("take_count", [1, 3])
def test_one_cluster_has_no_interval(metric, take_count):
    scores = pd.concat([build_scores(metric, [0.5])] * take_count)
    design = Design([scores], SETTINGS)
    assert design.interval(scores, metric) == {"value": 0.5, "no_interval": "only one clip"}
    difference = design.difference(scores, scores.assign(**{metric: 0.25}), metric)
    assert difference.interval == {"value": 0.25, "no_interval": "only one clip"}
    assert difference.p == 1


def test_subset_with_one_cluster_has_no_interval():
    scores = build_scores("mcd", np.arange(24), clips_per_sentence=2)
    interval = Design([scores], SETTINGS).interval(scores[:2], "mcd")
    assert interval == {"value": 0.5, "no_interval": "only one sentence"}


@pytest.mark.parametrize("clip_count", [1, 2, 3])
def test_rate_difference_of_few_clips_is_wide_and_not_significant(clip_count):
    difference = compute_difference("emotion_uar", [1] * clip_count, [0] * clip_count)
    assert -1 <= difference.interval["low"] < 0 < difference.interval["high"] == 1
    assert difference.p > 0.05


def test_rate_difference_of_many_clips_matches_bonett_price():
    first = [1] * 30 + [0] * 10 + [1] * 160
    second = [0] * 30 + [1] * 10 + [1] * 160
    center = 20 / 202
    margin = 1.96 * np.sqrt((42 / 202 - center**2) / 202)
    interval = compute_difference("speaker_match", first, second).interval
    expected = (center - margin, center + margin)
    assert (interval["low"], interval["high"]) == pytest.approx(expected, abs=0.005)


def test_mean_of_three_clips_has_students_interval():
    values = [5.0, 5.5, 6.5]
    interval = compute_interval("mcd", values)
    expected = ttest_1samp(values, 0).confidence_interval()
    assert (interval["low"], interval["high"]) == pytest.approx(expected, abs=0.15)


def test_constant_difference_has_the_sign_tests_p_value():
    assert compute_difference("mcd", [2, 3, 4], [1, 2, 3]).p == 0.25


@pytest.mark.parametrize(
    ("metric", "sentence_count", "clips_per_sentence", "weight"),
    [("wer", 8, 1, 8), ("wer", 12, 4, 6), ("wer", 50, 1, 10), ("speaker_match", 12, 4, 1)],
)
def test_upper_bound_does_not_fall_as_events_are_added(
    metric, sentence_count, clips_per_sentence, weight
):
    options = {"clips_per_sentence": clips_per_sentence, f"{metric}_weight": weight}
    upper_bounds = []
    for event_count in range(5):
        values = np.zeros(sentence_count * clips_per_sentence)
        values[np.arange(event_count) * clips_per_sentence] = 1 / weight
        upper_bounds.append(compute_interval(metric, values, **options)["high"])
    assert upper_bounds == sorted(upper_bounds)
    assert 0 < upper_bounds[1] / 2 < upper_bounds[0]


def test_wer_above_one_has_an_interval_around_it():
    interval = compute_interval("wer", [1.0, 1.5, 2.0, 3.0] * 5, wer_weight=4)
    assert 1 < interval["low"] < interval["value"] < interval["high"] <= 3


@pytest.mark.parametrize("clip_count", [1, 3])
def test_gap_closed_has_no_interval_if_the_gap_may_be_zero(clip_count):
    base, system, recordings = (
        build_scores("emotion_uar", [value] * clip_count) for value in (0, 1, 1)
    )
    gap = Design([base], SETTINGS).gap_closed(system, base, recordings)
    assert gap == {"value": 1, "no_interval": "the gap's own interval contains 0"}


def sample_rate(random, shape, rate):
    """Return 0/1 scores with mean `rate`; half of their latent variance is the sentence's."""
    latent = random.normal(size=(shape[0], 1)) + random.normal(size=shape)
    return (latent < norm.ppf(rate) * np.sqrt(2)).ravel()


def sample_wer(random, shape, rate):
    """Return the WERs of 8-word clips with mean `rate`; a sentence's difficulty is exponential."""
    return random.poisson(8 * rate * random.exponential(size=(shape[0], 1)), shape).ravel() / 8


def sample_confidence(random, shape, _):
    return expit(random.normal(0, 1.5, shape)).ravel()


# The metric, its sampler, (sentences, clips of each), and the true values of two systems.
SCENARIOS = {
    "rate, 4 clips": ("emotion_uar", sample_rate, (4, 1), 0.7, 0.4),
    "rate, 48 clips": ("emotion_uar", sample_rate, (12, 4), 0.95, 0.85),
    "rate, 192 clips": ("emotion_uar", sample_rate, (24, 8), 0.8, 0.1),
    "wer, 8 clips": ("wer", sample_wer, (8, 1), 0.015, 0.1),
    "wer, 48 clips": ("wer", sample_wer, (12, 4), 0.03, 0.01),
    "wer, 50 sentences": ("wer", sample_wer, (50, 1), 0.2, 0.1),
    "confidence, 3 clips": ("emotion_confidence", sample_confidence, (3, 1), 0.5, 0.5),
}


def contains_value(interval, value):
    return "no_interval" in interval or interval["low"] <= value <= interval["high"]


def measure_coverage(scenario, simulation_count):
    """Return how often the metric's interval, and the paired difference's, has the true value."""
    metric, sample, shape, *true_values = SCENARIOS[scenario]
    random = np.random.default_rng(0)
    options = {"clips_per_sentence": shape[1], "wer_weight": 8}
    design = Design([build_scores(metric, np.zeros(shape).ravel(), **options)], SETTINGS)
    results = []
    for _ in range(simulation_count):
        first, second = (
            build_scores(metric, sample(random, shape, value), **options) for value in true_values
        )
        change = design.difference(first, second, metric).interval
        results.append(
            [
                contains_value(design.interval(first, metric), true_values[0]),
                contains_value(change, true_values[0] - true_values[1]),
            ]
        )
    return np.mean(results, axis=0)


@pytest.mark.parametrize("scenario", ["rate, 4 clips", "wer, 8 clips", "confidence, 3 clips"])
def test_intervals_of_few_clips_cover_the_true_value(scenario):
    assert measure_coverage(scenario, 150).min() >= 0.88


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_coverage_over_2000_simulations(scenario):
    metric_coverage, difference_coverage = measure_coverage(scenario, 2000)
    print(f"{scenario}: {metric_coverage:.1%} covered, difference {difference_coverage:.1%}")
    assert min(metric_coverage, difference_coverage) >= 0.92


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(12, 4), (40, 2)])
def test_gap_closed_coverage_over_2000_simulations(shape):
    random = np.random.default_rng(0)
    results = []
    for _ in range(2000):
        tables = [
            build_scores("emotion_uar", sample_rate(random, shape, rate), shape[1])
            for rate in (0.6, 0.1, 0.7)
        ]
        gap = Design(tables, SETTINGS).gap_closed(*tables)
        if gap and "low" in gap:
            results.append(contains_value(gap, 0.5 / 0.6))
    print(f"gap closed, {shape}: {np.mean(results):.1%} of {len(results)} covered")
    assert 0.92 <= np.mean(results) <= 0.98
