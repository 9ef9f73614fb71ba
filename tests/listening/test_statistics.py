"""Screening, intervals and correlations in small tests. Every rating here is made up."""

from itertools import cycle
from pathlib import Path

import pytest

from affetto.files import read_json, read_rows, write_json, write_rows
from affetto.listening.server import application
from tests.listening.conftest import tone
from tests.listening.support import analyse_tests, complete_test, create_server, import_table


def test_cmos_listener_who_always_answers_the_same_is_screened_out(spoken):
    server = create_server(spoken, "cmos", clip_count=3)
    for answer in ("0", "2"):
        complete_test(server.test_client(), choose=lambda _, answer=answer: answer)
    assert analyse_tests(spoken)["cmos"]["excluded"] == {
        "1": "gave one answer to everything",
        "2": "agreed with 0 of 6 swapped repeats",
    }


def test_cmos_listener_with_a_constant_preference_is_kept(spoken):
    rows = [f"ann,c{clip},{pair}" for clip in range(6) for pair in ("a,b,2", "b,a,-2")]
    content = "\n".join(["listener,clip,system,against,rating", *rows])
    import_table("steady", content, "--design", "cmos")
    assert analyse_tests(spoken)["steady"]["excluded"] == {}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3, 4], {"value": 3.5, "no_interval": "too few listeners"}),
        ([4, 4, 4], {"value": 4, "no_interval": "all listeners have the same mean"}),
        ([4, 5, 5, 5], {"value": 4.75, "low": pytest.approx(3.954, abs=0.001), "high": 5}),
    ],
)
def test_interval_stays_on_the_scale_or_gives_the_reason(spoken, values, expected):
    rows = [f"{listener},c,a,{value}" for listener, value in enumerate(values)]
    import_table("few", "\n".join(["listener,clip,system,rating", *rows]), "--design", "mos")
    assert analyse_tests(spoken)["few"]["tables"]["naturalness"]["a"]["overall"] == expected


def test_correlation_of_three_points_has_an_exact_p_and_does_not_decide_the_mean(spoken):
    orders = {"angry": "123", "happy": "312", "sad": "231", "surprise": "312"}
    rows = [
        f"ann,{emotion}{reference},{emotion},{system},{value}"
        for emotion, order in orders.items()
        for reference, rating in enumerate(order, 1)
        for system, value in (("reference", reference), ("a", rating))
    ]
    content = "\n".join(["listener,clip,emotion,system,rating", *rows])
    import_table("three", content, "--design", "intensity")
    row = analyse_tests(spoken)["three"]["tables"]["correlation"]["a"]
    assert row["angry"] == pytest.approx({"value": 1, "p": 1 / 3})
    assert row["sad"] == pytest.approx({"value": -0.5, "p": 1})
    assert row["overall"]["value"] < 0


def read_references():
    items = read_json(Path("listening/intensity/test.json"))["items"]
    return [item["stimuli"]["the reference"] for item in items]


def test_default_intensity_test_has_a_distinct_reference_for_each_clip(spoken):
    create_server(spoken, "intensity", clip_count=3)
    assert len({reference["audio"] for reference in read_references()}) == 6


def test_intensity_test_uses_the_reference_split_without_repeats(spoken):
    path = spoken["recordings"] / "test_list.jsonl"
    rows = read_rows(path)
    for row in rows:
        row["reference"] = f"references/{row['id'].replace('_2', '_1')}.wav"
        tone("the reference").save(spoken["recordings"] / row["reference"])
    write_rows(path, rows)
    create_server(spoken, "intensity", clip_count=4)
    assert {reference["file"] for reference in read_references()} == {r["reference"] for r in rows}


def test_stored_test_with_one_repeated_reference_has_no_correlation(spoken):
    create_server(spoken, "intensity", clip_count=3)
    path = Path("listening/intensity/test.json")
    card = read_json(path)
    for item in card["items"]:
        item["stimuli"]["the reference"] = read_references()[0]
    write_json(path, card)
    answers = cycle("1352441")
    complete_test(application(path.parent).test_client(), choose=lambda _: next(answers))
    tables = analyse_tests(spoken)["intensity"]["tables"]
    assert not any(tables["correlation"].values())
    assert all(tables["error"].values())
