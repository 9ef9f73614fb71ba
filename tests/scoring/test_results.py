import numpy as np
import pandas as pd
import pytest

from affetto.scoring.results import Results
from affetto.scoring.settings import ScoringSettings


def results(repeats=None, **shifts):
    random = np.random.default_rng(0)
    clips = pd.DataFrame({"sentence": range(40), "emotion": "sad", "part": "test", "strength": 1.0})
    hard = random.normal(5, 1, 40)
    scores = {
        name: clips.assign(mcd=hard + random.normal(shift, 0.1, 40))
        for name, shift in ({"recordings": -5} | shifts).items()
    }
    return Results.of(scores, {}, {}, repeats or {}, ScoringSettings(baseline="a"))


def test_a_winner_is_marked_only_where_it_beats_every_other():
    found = results(a=0, b=-0.3, c=-0.31)
    assert found.winner("mcd", found.metrics) is None
    assert found.winner("mcd", ["recordings", "a", "b", "absent"]) == "b"
    assert found.winner("mcd", ["a"]) is None
    assert found.differences["c"]["mcd"]["p"] == pytest.approx(2 * found.pairs["mcd"]["a c"])


@pytest.mark.parametrize("count", [3, 12])
def test_seeds_are_pooled_and_resampled_once_there_are_ten(count):
    shifts = {f"b{n}": shift for n, shift in enumerate(np.linspace(-1, 0.8, count))}
    found = results(dict.fromkeys([*shifts][1:], "b0"), a=0, **shifts)
    assert list(found.metrics) == ["recordings", "a", "b0"]
    assert list(found.seeds) == list(shifts)
    difference = found.differences["b0"]["mcd"]
    assert difference["value"] == pytest.approx(-0.1, abs=0.05)
    assert ("seed" in found.factors["random"]) == (difference["p"] > 0.05) == (count > 10)
