"""Driving listening tests through the command line, HTTP and the pipeline's step."""

import shutil
from pathlib import Path
from urllib.parse import urljoin

import pandas as pd
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from affetto.cli.main import app
from affetto.files import read_json
from affetto.listening.building import build
from affetto.listening.server import application
from affetto.listening.snapshot import snapshot
from affetto.pipeline.job import folder_of
from affetto.pipeline.steps import ratings
from tests.workspaces import run_step

RESULTS_DIRECTORY = folder_of("ratings", "")


def run_listen(*arguments):
    result = CliRunner().invoke(app, ["listen", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def import_table(name, content, *options):
    Path(f"{name}.csv").write_text(content)
    return run_listen(name, "--import", f"{name}.csv", *options)


def export_table(name, *options):
    run_listen(name, "--export", "export.csv", *options)
    return pd.read_csv("export.csv", dtype=str, keep_default_na=False)


def analyse_tests(speech):
    """Run the `ratings` step as a run would, and return its analysis of each test."""
    path = snapshot(False, RESULTS_DIRECTORY)
    shutil.rmtree(RESULTS_DIRECTORY, ignore_errors=True)
    run_step(ratings, RESULTS_DIRECTORY, ratings=path, speech=speech)
    return read_json(RESULTS_DIRECTORY / "listening.json")


def create_server(speech, design, clip_count=1, systems=("secret_two", "secret_one")):
    """Build the test named `design`, and return its WSGI application."""
    directory = Path("listening", design).absolute()
    build(directory, speech, design, systems, clip_count, 1)
    return application(directory)


def submit_form(client, html, choose=lambda values: values[0], **fields):
    """Send the page's form as a browser would, and return the response after any redirect."""
    form = BeautifulSoup(html, "html.parser").form
    data = {field["name"]: field["value"] for field in form.select("[type=hidden]")}
    for group in form.select("fieldset"):
        radios = group.select("[type=radio]")
        data[radios[0]["name"]] = choose([radio["value"] for radio in radios])
    response = client.post(f"/{form['action']}", data=data | fields)
    return client.get(urljoin("/", response.location)) if response.location else response


def start_test(client, query=""):
    return submit_form(client, client.get(f"/?{query}").text)


def complete_test(client, query="", choose=lambda values: values[0], **fields):
    """Answer every page, and return the completion code."""
    html = start_test(client, query).text
    while not (code := BeautifulSoup(html, "html.parser").select_one("#code")):
        response = submit_form(client, html, choose, **fields)
        assert response.status_code == 200
        html = response.text
    return code.text
