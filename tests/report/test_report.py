import csv
import shutil
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from affetto.files import read_json, read_rows, write_rows
from affetto.listening.importing import import_ratings
from affetto.listening.settings import folder_of_test
from affetto.pipeline.plan import Plan
from affetto.pipeline.steps import ratings, report
from tests.workspaces import console_errors, run_step

MARKUP = r"=1+1 <script>{{ 7 * 6 }} \input{x} 50% & $"


def test_users_text_stays_text_in_the_page_the_latex_and_the_csv(miniature, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(miniature.root, tmp_path / "copy"))
    with (table := tmp_path / "ratings.csv").open("w", newline="") as file:
        rows = [[listener, "c", MARKUP, 3, MARKUP] for listener in "ab"]
        csv.writer(file).writerows([["listener", "clip", "system", "rating", "comment"], *rows])
    import_ratings(folder_of_test("typed"), table, "mos")
    for listing in [
        *Path().glob("results/evaluation/**/clips.jsonl"),
        *Path().glob("results/**/scores.jsonl"),
    ]:
        write_rows(listing, [row | {"text": MARKUP} for row in read_rows(listing)])
    jobs = Plan.active().jobs
    rated = run_step(ratings, tmp_path / "ratings", **jobs["ratings", ""].step_arguments())
    out = run_step(
        report, tmp_path / "report", **jobs["report", ""].step_arguments() | {"ratings": rated}
    )

    page = BeautifulSoup((out / "index.html").read_text(), "html.parser")
    assert not page.select("script")
    assert f"piper: {MARKUP}" in page.text
    assert page.select("#listening_typed_1 th")[-1].text == MARKUP
    latex = (out / "tables/listening_typed_1.tex").read_text()
    assert r"\input" not in latex
    assert r"50\% \& \$" in latex
    assert pd.read_csv(out / "tables/listening_typed_1.csv")["row"].tolist() == [f"'{MARKUP}"]


@pytest.mark.system
@pytest.mark.parametrize("pattern", ["index.html", "with_recordings_*.html"])
def test_the_page_alone_shows_and_plays_everything_offline(miniature, browser, tmp_path, pattern):
    (source,) = miniature.root.glob(f"results/report/{pattern}")
    shutil.copy(source, alone := tmp_path / "index.html")
    page = browser.new_context(offline=True, viewport={"width": 390, "height": 844}).new_page()
    requested, errors = [], console_errors(page)
    page.on("request", lambda request: requested.append(request.url))
    page.goto(alone.as_uri())
    assert "simulated" in page.inner_text(".notice")
    assert "The speaker is treated as fixed" in page.inner_text("body")
    wer = read_json(miniature / "results/report/metrics.json")["matcha_dtrf"]["wer"]["value"]
    assert f"{wer:.3f}" in page.inner_text("#metrics tr:last-child td:last-child")
    assert (
        page.evaluate("[...document.images].filter(image => image.naturalWidth > 400).length") >= 3
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    played = page.evaluate(
        """Promise.all([...document.querySelectorAll('audio')].map(async player => {
            player.muted = true;
            await player.play();
            return [player.ariaLabel, player.duration];
        }))"""
    )
    rows = ["matcha_base", "matcha_dtrf, α = 0", "matcha_dtrf, α = 1"]
    assert ("recordings, angry" in dict(played)) == (pattern != "index.html")
    assert dict(played).keys() >= {
        f"{row}, {e}" for row in rows for e in ("angry", "happy", "sad", "surprise")
    }
    assert all(seconds > 0.5 for _, seconds in played)
    assert [url for url in requested if not url.startswith("data:")] == [alone.as_uri()]
    assert not errors
