"""Importing other programs' tables and Affetto's own export. Every rating here is made up."""

from itertools import cycle, product
from pathlib import Path

import pytest

from affetto.errors import AffettoError
from tests.listening.support import (
    analyse_tests,
    complete_test,
    create_server,
    export_table,
    import_table,
    run_listen,
    start_test,
    submit_form,
)

MUSHRA_COLUMNS = "trial_id,rating_stimulus,rating_score,rating_time,rating_comment"


@pytest.mark.parametrize("options", [(), ("--with-ids",)])
@pytest.mark.parametrize("design", ["mos", "intensity", "cmos", "identify"])
def test_export_imports_with_the_same_analysis(spoken, design, options):
    server = create_server(spoken, design, clip_count=3 if design == "intensity" else 1)
    start_test(server.test_client(), "worker=silent")
    client = server.test_client()
    submit_form(client, start_test(client).text, comment="'=quoted")
    for worker, pattern in (("-first", [0, 1, 3, 4, 2, 2, 0]), ("second", [3]), ("third", [1, 4])):
        indices = cycle(pattern)

        def choose_values(values, indices=indices):
            return values[next(indices) % len(values)]

        complete_test(server.test_client(), f"worker={worker}", choose_values, comment="=1, or 2")
    run_listen(design, "--export", "first.csv", *options)
    run_listen("copy", "--import", "first.csv", "--export", "second.csv", *options)
    assert Path("second.csv").read_text() == Path("first.csv").read_text()

    tests = analyse_tests(spoken)
    assert tests["copy"] == tests[design] | {"imported": True}
    assert tests["copy"]["tables"]
    table = export_table("copy", *options).drop_duplicates("listener")
    assert table["listener"].tolist() == list("12345")
    reasons = dict(table.query("excluded != ''")[["listener", "excluded"]].values)
    assert reasons == tests[design]["excluded"]


def test_export_of_format_1_imports(spoken):
    content = (
        "listener,clip,system,question,value,emotion,against,choice,repeat,comment,audio,code,fault\n"
        "1 W7,c,a,naturalness,4.0,sad,,,False,'=x,ab,C0DE,\n"
        "2,c,a,naturalness,2.0,sad,,,False,,ab,,did not finish\n"
    )
    import_table("old", content, "--design", "mos")
    table = export_table("old", "--with-ids")[["worker", "value", "code", "comment", "excluded"]]
    assert table.values.tolist() == [
        ["1 W7", "4.0", "C0DE", "'=x", ""],
        ["2", "2.0", "", "", "did not finish"],
    ]


@pytest.mark.parametrize(("columns", "answers"), [("age,gender,", "30,female,"), ("", "")])
def test_mushra_file_without_session_uuid_has_one_listener_for_each_session(
    spoken, columns, answers
):
    rows = [
        f"t,{answers}{trial},{stimulus},{100 if stimulus == 'reference' else score},900,"
        for score, trial, stimulus in product([40, 50, 60], ["t1", "t2"], ["reference", "C1"])
    ]
    header = f"session_test_id,{columns}{MUSHRA_COLUMNS}"
    assert "12 ratings by 3 listeners" in import_table("web", "\n".join([header, *rows]))
    cell = analyse_tests(spoken)["web"]["tables"]["quality"]["C1"]["overall"]
    assert cell == pytest.approx({"value": 50, "low": 25.16, "high": 74.84}, abs=0.01)
    with pytest.raises(AffettoError, match="tells the listeners apart"):
        import_table("sorted", "\n".join([header, *sorted(rows)]))


def test_likert_file_with_several_scales_and_an_unanswered_one(spoken):
    content = (
        "session_test_id,name,trial_id,stimuli_rating1,stimuli_rating2,stimuli,rating_time\n"
        "t,ann,t1,4,2,C1,900\nt,bob,t1,5,NA,C1,800\n"
    )
    import_table("web", content, "--design", "mos")
    assert export_table("web")[["listener", "question", "value"]].values.tolist() == [
        ["1", "rating 1", "4.0"],
        ["1", "rating 2", "2.0"],
        ["2", "rating 1", "5.0"],
    ]


def test_likert_listeners_with_the_same_questionnaire_answers_are_not_merged(spoken):
    content = "session_test_id,age,trial_id,stimuli_rating,stimuli\nt,30,t1,4,C1\nt,30,t1,2,C1\n"
    assert "by 2 listeners" in import_table("web", content, "--design", "mos")


def test_composed_and_decomposed_accents_are_one_listener(spoken):
    content = "listener,clip,system,rating\nRen\u00e9,c,a,4\nRene\u0301,d,a,2\n"
    assert "by 1 listeners" in import_table("accents", content, "--design", "mos")


def test_mturk_row_keeps_every_numbered_answer(spoken):
    content = (
        "WorkerId,Input.system,Input.clip,Answer.rating,Input.clip2,Answer.rating2\nW,a,c,4,d,2\n"
    )
    assert "2 ratings" in import_table("turk", content, "--design", "mos")


@pytest.mark.parametrize(
    ("content", "design", "message"),
    [
        ("emotion,rating\nann,c,a,angry,anger", "identify", "has the answer 'anger'"),
        ("emotion,rating\nann,c,a,angry,1", "identify", "has the answer '1'"),
        ("against,rating\nann,c,a,b,2", "mos", "needs --design cmos"),
        ("against,rating\nann,c,a,b,2\nann,d,a,B,2", "cmos", "systems 'b' and 'B'"),
    ],
)
def test_table_that_would_be_misread_is_refused(spoken, content, design, message):
    with pytest.raises(AffettoError, match=message):
        import_table("bad", f"listener,clip,system,{content}\n", "--design", design)
