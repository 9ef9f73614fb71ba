"""Sessions over HTTP. Every listener here is simulated."""

import json
import os
import sqlite3
import time
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from affetto.errors import AffettoError
from affetto.files import read_json
from affetto.listening.server import application
from affetto.listening.settings import Card
from affetto.listening.trials import trials_for
from tests.listening.support import (
    analyse_tests,
    complete_test,
    create_server,
    export_table,
    run_listen,
    start_test,
    submit_form,
)


def test_released_id_continues_in_another_browser_with_its_answers(spoken):
    server = create_server(spoken, "mos")
    first, second, third = (server.test_client() for _ in range(3))
    submit_form(first, start_test(first, "worker=W1").text, max)
    refusal = start_test(second, "worker=W1")
    assert refusal.status_code == 409
    assert "release your id" in refusal.text
    assert "W1" in run_listen("mos", "--listeners")

    with pytest.raises(AffettoError, match="No listener of 'mos' has the id 'W2'"):
        run_listen("mos", "--release", "W2")
    assert "1 of 4 pages" in run_listen("mos", "--release", "W1")
    assert "Page 2 of 4" in submit_form(second, refusal.text).text
    assert start_test(third, "worker=W1").status_code == 409
    assert export_table("mos")["value"].tolist() == ["5.0"] * 3


def test_first_browser_to_answer_keeps_an_id_that_two_have_started(spoken):
    server = create_server(spoken, "mos")
    clients = [server.test_client() for _ in range(2)]
    pages = [start_test(client, "worker=W1").text for client in clients]
    assert all("Page 1 of 4" in page for page in pages)
    assert "Page 2 of 4" in submit_form(clients[1], pages[1]).text
    assert "was not saved" in submit_form(clients[0], pages[0]).text


@pytest.mark.parametrize("query", ["workerId=W&assignmentId=A1", "PROLIFIC_PID=W&SESSION_ID=A1"])
def test_platform_link_resumes_without_cookies(spoken, query):
    client = create_server(spoken, "mos").test_client(use_cookies=False)
    submit_form(client, start_test(client, query).text)
    assert "Page 2 of 4" in start_test(client, query).text
    assert start_test(client, query.replace("A1", "A2")).status_code == 409


def test_mturk_preview_and_unfilled_placeholder_cannot_start(spoken):
    client = create_server(spoken, "mos").test_client()
    start_test(client, "workerId=W1")
    preview = client.get("/?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE").text
    assert "<form" not in preview
    assert "Accept the task" in preview
    for query in ("PROLIFIC_PID={{%25PROLIFIC_PID%25}}", "workerId=${workerId}"):
        assert "no valid participant id" in client.get(f"/?{query}").text


def test_second_anonymous_listener_can_use_the_same_browser(spoken):
    client = create_server(spoken, "mos").test_client()
    first_code = complete_test(client)
    assert 'href="./?new=1"' in client.get("/").text
    assert complete_test(client, "new=1") != first_code


def test_request_without_a_session_gets_a_page_with_a_remedy(spoken):
    client = create_server(spoken, "mos").test_client()
    for response in (client.post("/answer", data={"trial": 0}), client.get("/?session=unknown")):
        assert response.status_code == 403
        assert "Open the link that you were given" in response.text


def test_audio_has_a_current_mtime_that_no_response_reveals(spoken):
    start_time = time.time() - 2
    client = create_server(spoken, "mos").test_client()
    paths = list(Path("listening").rglob("*"))
    assert all(path.stat().st_mtime >= start_time for path in paths)
    start_test(client)
    response = client.get("/audio/0/1", headers={"Range": "bytes=0-99"})
    assert (response.status_code, len(response.data)) == (206, 100)
    assert not {"Last-Modified", "ETag"} & set(response.headers.keys())


def test_missing_audio_is_reported_before_serving(spoken):
    create_server(spoken, "mos")
    next(Path("listening/mos/audio").iterdir()).unlink()
    with pytest.raises(AffettoError, match=r"\.wav is missing"):
        application(Path("listening/mos"))


def test_format_1_test_opens_whole_and_its_listeners_continue(spoken):
    create_server(spoken, "mos")
    directory = Path("listening/mos")
    content = read_json(directory / "test.json") | {"format": 1}
    (directory / "test.json").write_text(json.dumps(content))
    for path in directory.glob("audio/*"):
        os.utime(path, (0, 0))
    (directory / "ratings.sqlite").unlink()
    answers = {"1.naturalness": "4", "1.similarity": "3", "1.emotion": "2"}
    with closing(sqlite3.connect(directory / "ratings.sqlite")) as database, database:
        database.execute(
            "CREATE TABLE listeners (number INTEGER PRIMARY KEY, token TEXT UNIQUE, "
            "worker TEXT UNIQUE, code TEXT, trials TEXT)"
        )
        database.execute(
            "CREATE TABLE answers (listener INTEGER, trial INTEGER, answers TEXT, comment TEXT, "
            "time TEXT DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY (listener, trial))"
        )
        for number, page_count in enumerate([4, 1, 0]):
            token_hash = sha256(str(number).encode() * 43).hexdigest()
            trials = json.dumps(trials_for(Card.of(directory), number))
            row = number, token_hash, f"WORKER{number}", f"CODE{number}", trials
            database.execute("INSERT INTO listeners VALUES (?, ?, ?, ?, ?)", row)
            for trial in range(page_count):
                row = number, trial, json.dumps(answers), "REMARK"
                database.execute("INSERT INTO answers VALUES (?, ?, ?, ?, NULL)", row)

    stored = (directory / "ratings.sqlite").read_bytes()
    assert analyse_tests(spoken)["mos"]["excluded"] == dict.fromkeys("23", "did not finish")
    assert (directory / "ratings.sqlite").read_bytes() == stored
    assert all(path.stat().st_mtime > 0 for path in directory.glob("audio/*"))
    table = export_table("mos", "--with-ids")
    assert table.groupby(["listener", "worker", "code", "comment"]).size().to_dict() == {
        ("1", "WORKER0", "CODE0", "REMARK"): 12,
        ("2", "WORKER1", "", "REMARK"): 3,
        ("3", "WORKER2", "", ""): 1,
    }

    server = application(directory)
    client = server.test_client()
    test_hash = sha256(json.dumps(content, separators=(",", ":")).encode() + b"mos").hexdigest()
    client.set_cookie(f"listener-{test_hash[:12]}", "1" * 43)
    assert client.get("/audio/1/1").status_code == 200
    # The form of a page that was open during the upgrade has no session field.
    assert client.post("/answer", data=answers | {"trial": 1}).status_code == 303
    assert "Page 3 of 4" in client.get("/").text
    assert complete_test(server.test_client(), "worker=WORKER2") == "CODE2"
