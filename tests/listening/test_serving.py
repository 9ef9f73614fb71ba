"""Tests are built and served. Every listener here is simulated."""

import io
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import requests
import soundfile
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from affetto.cli.main import app
from affetto.errors import AffettoError
from affetto.listening.building import build
from affetto.listening.ratings import read_responses
from affetto.listening.server import application
from affetto.listening.settings import Card, folder_of_test
from affetto.listening.snapshot import snapshot
from affetto.listening.trials import trials_for
from affetto.report.listening import present_rows
from tests.listening.conftest import serving, tone, write_stamp
from tests.listening.support import RESULTS_DIRECTORY, analyse_tests, export_table
from tests.workspaces import console_errors

DESIGNS = ["mos", "intensity", "cmos", "identify"]
SYSTEMS = ["secret_two", "secret_one", "recordings"]


def built(speech, design, clips=1, blocks=1):
    build(folder := folder_of_test(design), speech, design, SYSTEMS, clips, blocks)
    return folder


def form(html, choose=lambda place, values: values[0]):
    page, choices = BeautifulSoup(html, "html.parser"), {}
    for radio in page.select("[type=radio]"):
        choices.setdefault(radio["name"], []).append(radio["value"])
    chosen = {name: choose(int(name.split(".")[0]), values) for name, values in choices.items()}
    return chosen and chosen | {"trial": page.select_one("[name=trial]")["value"]}


def sent(client, path, data=None):
    assert client.post(path, data=data).status_code == 303
    return client.get("/")


def take_test(client):
    """Rates each clip by its pitch: 1 for 200 Hz, 2 for 300, and so on."""
    html = sent(client, "/start").text
    while players := BeautifulSoup(html, "html.parser").select("audio"):
        sounds = [
            soundfile.read(io.BytesIO(client.get(player["src"]).data))[0] for player in players
        ]
        ranks = [round(np.abs(np.fft.rfft(audio, 24000)).argmax() / 100) - 1 for audio in sounds]

        def choose(place, values, ranks=ranks):
            return (
                ranks[1] - ranks[0]
                if "-3" in values
                else ranks[place]
                if "1" in values
                else values[ranks[0] % 2]
            )

        html = sent(client, "/answer", form(html, choose)).text
    return BeautifulSoup(html, "html.parser").select_one("#code").text


@pytest.mark.parametrize(
    ("design", "question", "expected"),
    [
        ("mos", "similarity", {"secret_two": 3, "secret_one": 2, "recordings": 1}),
        (
            "intensity",
            "error",
            {"the reference": 0, "secret_two": 1, "secret_one": 2, "recordings": 3},
        ),
        ("cmos", "preference", {"secret_two vs secret_one": 1, "secret_two vs recordings": 2}),
        ("identify", "accuracy", dict.fromkeys(["the reference", *SYSTEMS], 0.5)),
    ],
)
def test_each_rating_goes_to_the_system_that_was_heard(spoken, design, question, expected):
    server = application(folder := built(spoken, design))
    codes = {take_test(server.test_client()) for _ in range(2)}
    assert {listener.code for listener in read_responses(folder).listeners} == codes
    test = analyse_tests(spoken)[design]
    assert (test["listeners"], test["excluded"], test["changed"]) == (2, {}, [])
    assert {
        row: own["overall"]["value"] for row, own in test["tables"][question].items()
    } == expected


def test_ratings_stay_with_the_audio_that_was_heard(spoken):
    take_test(application(folder := built(spoken, "mos")).test_client())
    before, key = read_responses(folder).ratings, snapshot(False, RESULTS_DIRECTORY)
    for file in spoken["secret_one"].glob("test/*.wav"):
        tone("plain").save(file)
    write_stamp(spoken["secret_one"])
    tests = analyse_tests(spoken)
    assert tests["mos"]["changed"] == ["secret_one"]
    assert {row for _, row, _ in present_rows(tests)} == {"secret_two", "recordings"}
    take_test(application(folder).test_client())
    assert {r[1:5] for r in read_responses(folder).ratings} == {r[1:5] for r in before}
    assert snapshot(True, RESULTS_DIRECTORY) == key != snapshot(False, RESULTS_DIRECTORY)
    assert "never changed" in str(
        CliRunner().invoke(app, ["listen", "mos", "--clips", "2"]).exception
    )


def test_nothing_but_the_sound_tells_the_systems_apart(spoken):
    client = application(built(spoken, "intensity")).test_client()
    page = sent(client, "/start")
    replies = [client.get(f"/audio/0/{place}") for place in range(4)]
    for reply in (page, *replies):
        assert not any(
            word in reply.data + str(reply.headers).encode()
            for word in (b"secret", b"recordings", b"ynthetic")
        )
    assert (
        len(
            {str([h for h in r.headers if h[0] not in ("Content-Length", "Date")]) for r in replies}
        )
        == 1
    )
    sounds = [soundfile.read(io.BytesIO(reply.data)) for reply in replies]
    assert {rate for _, rate in sounds} == {24000}
    assert [20 * np.log10(audio.std()) for audio, _ in sounds] == pytest.approx([-26] * 4, abs=0.1)
    assert "<b>" not in sent(client, "/answer", form(page.text)).text + page.text


@pytest.mark.parametrize("design", DESIGNS)
def test_it_is_balanced_and_each_listener_has_an_order_of_their_own(spoken, design):
    card = Card.of(built(spoken, design, clips=2, blocks=3))
    everyone = [trials_for(card, listener) for listener in range(6)]
    for trials in everyone:
        heard = Counter(
            (card.items[t.item].emotion, card.items[t.item].clip[0]) for t in trials if not t.repeat
        )
        assert (len(heard), len(set(heard.values()))) == (4, 1)
    counts = Counter(
        (t.item, name) for own in everyone for t in own for name in t.systems if name in SYSTEMS[1:]
    )
    assert (len(counts), len(set(counts.values()))) == (12 * 2, 1)
    assert everyone[0] != everyone[3]
    if design == "cmos":
        first = [t.systems[0] == SYSTEMS[0] for t in everyone[0] if not t.repeat]
        assert np.mean(first) == 0.5
        assert all((t.item, t.systems[::-1], False) in everyone[0] for t in everyone[0][8:])


def test_a_listener_reaches_only_their_own_pages_and_clips(spoken):
    server = application(folder := built(spoken, "mos", blocks=2))
    first, second, stranger = (server.test_client() for _ in range(3))
    html = sent(first, "/start", {"worker": "W1"}).text
    sent(first, "/answer", form(html) | {"comment": "=private"})
    assert second.post("/start", data={"worker": "W1"}).status_code == 409
    html = sent(second, "/start").text
    assert "Page 1 of 6" in html
    assert "private" not in html
    assert "Page 2 of 6" in first.get("/").text
    assert stranger.get("/audio/0/0").status_code == stranger.post("/answer").status_code == 403
    file = next(folder.glob("audio/*")).name
    for path in (
        "ratings.sqlite",
        "test.json",
        f"audio/{file}",
        "audio/../test.json",
        "audio/6/0",
        "audio/0/2",
        "static/report.html",
    ):
        assert second.get(f"/{path}").status_code == 404
    for wrong in ({"trial": 1}, {"trial": -1}, {"1.emotion": 6}, {"1.emotion": ""}):
        assert second.post("/answer", data=form(html) | wrong).status_code == 400
    table = export_table("mos", "--with-ids")[["listener", "worker", "comment", "excluded"]]
    assert table.drop_duplicates().values.tolist() == [
        ["1", "W1", "'=private", "did not finish"],
        ["2", "", "", "did not finish"],
    ]


def test_a_test_that_cannot_be_built_leaves_nothing(spoken):
    for systems, clips, message in (
        (["secret_on"], 1, "Did you mean 'secret_one'"),
        (["secret_one@1.5"], 1, "Unknown strength of secret_one"),
        (SYSTEMS, 7, "has 6 <b>sad clips"),
    ):
        with pytest.raises(AffettoError, match=message):
            build(folder_of_test("one"), spoken, "mos", systems, clips, 1)
    with pytest.raises(AffettoError, match="letters, digits"):
        folder_of_test("../results")
    assert not list(Path().glob("listening/*"))


def test_with_50_listeners_and_the_server_killed_no_rating_is_lost_or_doubled(spoken, tmp_path):
    sessions, acknowledged, unsure = [requests.Session() for _ in range(50)], set(), {}
    halfway, together = threading.Event(), threading.Barrier(50)

    def listen(number, url):
        session, data = sessions[number], unsure.pop(number, None)
        session.trust_env = False
        html = session.post(f"{url}start", {"worker": number}).text
        together.wait()
        try:
            while data := data or form(html, lambda _, values: values[number % 5]):
                unsure[number] = data  # sent again after the restart, whether it arrived or not
                assert session.post(f"{url}answer", data, allow_redirects=False).status_code == 303
                acknowledged.add((str(number), int(unsure.pop(number)["trial"])))
                if len(acknowledged) >= 120:
                    halfway.set()
                html, data = session.get(url).text, None
        except requests.RequestException:
            return

    def stored():
        return Counter(export_table("mos", "--with-ids").query("clip != ''")["worker"])

    with ThreadPoolExecutor(50) as pool:
        with serving(tmp_path, "--clips", "1") as (server, url):
            listening = pool.map(listen, range(50), [url] * 50)
            assert halfway.wait(60)
            server.kill()
            list(listening)
        kept = stored()
        assert all(kept[worker] >= 3 * (trial + 1) for worker, trial in acknowledged)
        assert kept.total() < 50 * 6 * 3
        with serving(tmp_path) as (_, url):
            list(pool.map(listen, range(50), [url] * 50))
    _, listeners, final = read_responses(folder_of_test("mos"))
    workers = {listener.pseudonym: int(listener.worker) for listener in listeners}
    assert len({rating[:4] for rating in final}) == len(final) == 50 * 6 * 3
    assert all(rating.value == 1 + workers[rating.listener] % 5 for rating in final)


@pytest.mark.system
@pytest.mark.parametrize(("design", "width"), [*zip(DESIGNS, (390, 1280, 1280, 390), strict=True)])
def test_chromium_completes_each_design_by_keyboard_across_a_closed_tab(
    spoken, browser, tmp_path, design, width
):
    context = browser.new_context(viewport={"width": width, "height": 800})
    options = "--design", design, "--clips", "1", "--systems", "secret_one,recordings"
    with serving(tmp_path, *options) as (_, url):
        errors = console_errors(page := context.new_page())
        page.goto(f"{url}?worker=W7")
        with page.expect_navigation():
            page.press("button", "Enter")
        while not page.locator("#code").count():
            heading = page.inner_text("h1")
            assert page.evaluate("document.documentElement.scrollWidth") == width
            for group in page.locator("fieldset").all():
                group.locator("input").first.press("ArrowDown")
            page.keyboard.press("Enter")
            assert page.is_visible("#unheard")
            for player in page.locator("audio").all():
                player.press("Space")
                page.wait_for_function("player => player.ended", arg=player.element_handle())
            with page.expect_navigation():
                page.press("button", "Enter")
            if heading.startswith("Page 1 "):
                page.close()
                later = console_errors(page := context.new_page())
                page.goto(url)
                assert page.inner_text("h1").startswith("Page 2 ")
        (listener,) = read_responses(folder_of_test(design)).listeners
        assert (listener.worker, listener.code) == ("W7", page.inner_text("#code"))
    assert not errors + later
