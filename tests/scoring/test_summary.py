import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, bootstrap, norm, ttest_rel
from sklearn.metrics import balanced_accuracy_score

from affetto.scoring.settings import ScoringSettings
from affetto.scoring.summary import Design, holm, summarise

SETTINGS = ScoringSettings()


def table(**columns):
    count = len(next(iter(columns.values())))
    return pd.DataFrame(
        {"sentence": list(map(str, range(count))), "emotion": "sad", "strength": 1.0} | columns
    )


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcn")), min_size=1, max_size=30)
)
def test_uar_is_balanced_accuracy(pairs):
    meant, judged = zip(*pairs, strict=True)
    summary = summarise(
        table(emotion=meant, emotion_uar=np.equal(meant, judged).astype(float)), SETTINGS
    )
    assert summary["emotion_uar"]["value"] == pytest.approx(
        balanced_accuracy_score(meant, judged), abs=1e-6
    )


def test_wer_is_errors_over_words_and_not_a_mean_of_clips():
    assert summarise(table(wer=[1.0, 0.0], wer_weight=[1.0, 9.0]), SETTINGS)["wer"]["value"] == 0.1


def test_the_interval_agrees_with_scipy_and_repeated_takes_do_not_narrow_it():
    values = np.random.default_rng(0).random(60)
    scores = table(speaker_similarity=values)
    ours = summarise(scores, SETTINGS)["speaker_similarity"]
    theirs = bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    assert (ours["low"], ours["high"]) == pytest.approx(theirs, abs=0.008)
    assert summarise(pd.concat([scores] * 4), SETTINGS)["speaker_similarity"] == ours


def test_the_gap_closed_is_paired_and_undefined_when_small():
    base, system, real = (
        table(emotion_uar=[1.0] * right + [0.0] * (40 - right)) for right in (8, 26, 32)
    )
    gap_closed = Design([base], SETTINGS).gap_closed
    assert gap_closed(system, base, real)["value"] == 0.75
    whole_gap = gap_closed(real, base, real)
    assert 0.85 < whole_gap["low"] < whole_gap["value"] == 1 < whole_gap["high"] < 1.15
    assert gap_closed(real, system, real) is None
    never = table(emotion_uar=[0.0] * 40)
    assert gap_closed(never, never, real)["high"] > 0.05


def test_a_paired_interval_shows_a_steady_gain_that_each_systems_own_would_hide():
    random = np.random.default_rng(0)
    base = random.normal(5, 1, 60)
    gains = random.normal(-0.05, 0.02, 60)
    ours, theirs = table(mcd=base + gains), table(mcd=base)
    difference = Design([ours], SETTINGS).difference(ours, theirs, "mcd").interval
    expected = bootstrap([gains], np.mean, method="percentile", rng=0).confidence_interval
    assert (difference["low"], difference["high"]) == pytest.approx(expected, abs=1e-3)


def test_p_is_near_the_paired_t_tests():
    ours, theirs = (
        table(mcd=row) for row in np.random.default_rng(1).normal([[0.4], [0]], 1, (2, 40))
    )
    p = Design([ours], SETTINGS).difference(ours, theirs, "mcd").p
    assert np.log(p) == pytest.approx(np.log(ttest_rel(ours["mcd"], theirs["mcd"]).pvalue), abs=0.3)


@pytest.mark.parametrize(
    ("metric", "value"), [("emotion_uar", 0), ("speaker_match", 1), ("wer", 0)]
)
def test_a_rate_of_zero_or_one_has_wilsons_interval_over_the_clusters(metric, value):
    ours = summarise(pd.concat([table(**{metric: [float(value)] * 20})] * 3), SETTINGS)[metric]
    expected = binomtest(20 * value, 20).proportion_ci(method="wilson")
    assert (ours["low"], ours["high"]) == pytest.approx(expected, abs=1e-6)


def test_a_factor_with_few_levels_is_fixed():
    scores = pd.concat([table(mcd=[level] * 12, speaker=str(level)) for level in (1.0, 9.0)])
    assert Design([scores], SETTINGS).random == ["sentence"]
    assert summarise(scores, SETTINGS)["mcd"] == {"value": 5, "low": 5, "high": 5}


@given(st.lists(st.floats(0, 1), max_size=8), st.floats(0.01, 0.2))
def test_holms_p_rejects_what_his_stepwise_rule_does(p_values, level):
    rejected = []
    for index in np.argsort(p_values, kind="stable"):
        if p_values[index] * (len(p_values) - len(rejected)) > level:
            break
        rejected.append(index)
    assert {n for n, p in holm(dict(enumerate(p_values))).items() if p <= level} == set(rejected)


# The metric, the levels of sentence and speaker, and the spread that each adds.
WORLDS = {
    "sentences": ("mcd", 40, 2, 1, 0),
    "skewed": ("wer", 40, 2, 0.5, 0),
    "a rate": ("emotion_uar", 40, 2, 1, 0),
    "crossed": ("mcd", 40, 10, 0.5, 0.5),
    "crossed, with no effect": ("mcd", 40, 10, 0, 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WORLDS)
def test_over_2000_simulations_intervals_cover_and_equal_systems_seldom_differ(name):
    metric, sentences, speakers, by_sentence, by_speaker = WORLDS[name]
    clips = pd.MultiIndex.from_product([range(sentences), range(speakers)]).to_frame(
        False, ["sentence", "speaker"]
    )
    clips, random, variance = (
        clips.assign(emotion="sad"),
        np.random.default_rng(0),
        1 + by_sentence**2,
    )
    shape, truth = {
        "mcd": (lambda x: x, 0),
        "wer": (lambda x: np.exp(x / 2), np.exp(variance / 8)),
        "emotion_uar": (lambda x: 1.0 * (x < 1.4), norm.cdf(1.4 / variance**0.5)),
    }[metric]

    def system():
        effects = random.normal(0, by_sentence, (sentences, 1)) + random.normal(
            0, by_speaker, speakers
        )
        return clips.assign(
            **{metric: shape((effects + random.normal(size=effects.shape)).ravel())}
        )

    design, covered, different = Design([clips], ScoringSettings(bootstrap=1000)), 0, 0
    for _ in range(2000):
        one, other = system(), system()
        found = design.interval(one, metric)
        covered += found["low"] <= truth <= found["high"]
        different += design.difference(one, other, metric).p < 0.05
    print(f"{name}: {covered / 2000:.1%} covered, {different / 2000:.1%} different")
    assert 0.92 <= covered / 2000 <= 0.97
    assert different / 2000 <= 0.07
