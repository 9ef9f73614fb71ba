import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap

from affetto.cli.views import comparison_parts
from affetto.errors import AffettoError
from affetto.scoring.comparison import Record, compare


def record(values, steps=10, model="base", first=0):
    ids = [str(number) for number in range(first, first + len(values))]
    table = pd.DataFrame({"id": ids, "text": ids, "sentence": ids, "speaker_similarity": values})
    table = table.assign(part="test", strength=1.0, speaker="s", emotion="sad")
    params = {"scoring": {"bootstrap": 4000, "seed": 0}, "systems": {"one": {"steps": steps}}}
    return Record.of(params, {"speaker_similarity": {"model": model}}, {"one": table})


def test_the_interval_is_paired_as_scipys_is():
    random = np.random.default_rng(0)
    before = random.normal(0.5, 0.3, 60)
    after = before + random.normal(0.02, 0.01, 60)
    compared = compare(record(before), record(after, steps=20))
    assert (compared.params, compared.warnings) == ({"systems.one.steps": (10, 20)}, [])
    change = compared.metrics["one"]["speaker_similarity"].difference
    expected = bootstrap([after - before], np.mean, method="percentile", rng=random)
    assert [change["low"], change["high"]] == pytest.approx(expected.confidence_interval, abs=3e-4)


def test_other_scoring_and_other_clips_are_told_and_only_shared_clips_compared():
    compared = compare(record([9, 1, 2]), record([2, 3, 9], model="large", first=1))
    assert compared.metrics["one"]["speaker_similarity"].difference["value"] == 1
    assert compared.warnings == [
        "speaker_similarity was scored differently, in its model.",
        "one was tested on 3 and on 3 clips. Only the 2 in both are compared.",
    ]
    assert not compare(record([1]), record([1], first=5)).metrics


def test_diff_of_one_clip_prints_why_it_has_no_interval():
    output = "".join(comparison_parts(compare(record([0.5]), record([0.75])), "a", "b"))
    assert "+0.250 (no interval: only one clip)" in output


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "par', b"[]", b"{}", b'{"format": 1}'])
def test_damaged_record_raises_affetto_error(content):
    with pytest.raises(AffettoError, match="record.json is truncated"):
        Record.of_json(content)
