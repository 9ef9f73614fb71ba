"""Each consumer of intervals handles one that is omitted."""

import pandas as pd
from dvc.repo import Repo

from affetto.cli.views import scores_text
from affetto.files import write_json
from affetto.pipeline.workspace import ASSETS
from affetto.report.overview import own_tables
from affetto.report.papers import gathered, paper_tables
from affetto.report.plots import draw_plots
from affetto.report.tables import Table
from affetto.scoring.results import Results
from affetto.scoring.settings import ScoringSettings
from tests.workspaces import Workspace

OMITTED = {"value": 3.0, "no_interval": "only one listener"}


def build_one_clip_results():
    clip = {"sentence": "a", "speaker": "s", "emotion": "sad", "part": "test", "strength": 1.0}
    rows = {
        "recordings": [{"emotion_uar": 1.0}],
        "matcha_base": [{"emotion_uar": 0.0}],
        "matcha_dtrf": [{"emotion_uar": 1.0}, {"emotion_uar": 0.0, "strength": 0.5}],
    }
    scores = {
        name: pd.DataFrame([clip | {"speaker_similarity": 0.5} | row for row in system_rows])
        for name, system_rows in rows.items()
    }
    return Results.of(scores, {}, {"matcha_dtrf": "matcha_base"}, {}, ScoringSettings()), scores


def test_table_gives_the_reason_in_html_csv_and_latex(tmp_path):
    table = Table.of("mos", "MOS", {"system": {"overall": OMITTED}})
    table.write(tmp_path)
    assert table.rows[0].cells[0].detail(".2f") == "no interval: only one listener"
    assert "no interval: only one listener" in (tmp_path / "mos.tex").read_text()
    row = pd.read_csv(tmp_path / "mos.csv").iloc[0]
    assert (row["value"], row["no_interval"]) == (3, "only one listener")
    assert row[["low", "high"]].isna().all()


def test_terminal_table_gives_the_reason():
    assert "no interval: only one listener" in scores_text({"mcd": OMITTED}, "n")


def test_results_of_one_clip_give_tables_and_plots(tmp_path):
    results, scores = build_one_clip_results()
    layouts = ASSETS / "papers.yaml"
    papers = list(paper_tables(layouts, ["dtrf_2"], gathered(results, {}, {}, {}), results))
    tables = own_tables(results, "matcha_base")
    for table in (tables["metrics"], tables["differences"], tables["sweep-matcha_dtrf"], papers[0]):
        table.write(tmp_path)
        assert "no interval: only one clip" in (tmp_path / f"{table.name}.tex").read_text()
    assert [plot.name for plot in draw_plots(tmp_path, results, scores, {})] == ["trade_off"]


def test_dvc_metrics_diff_compares_an_omitted_interval(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "cache"))
    workspace = Workspace(tmp_path / "workspace")
    workspace.run("git", "init", "--quiet")
    monkeypatch.chdir(workspace.root)
    with Repo.init() as repo:
        write_json(workspace / "metrics.json", {"mcd": {"value": 2.0, "low": 1.0, "high": 3.0}})
        workspace.commit()
        write_json(workspace / "metrics.json", {"mcd": OMITTED})
        changes = repo.metrics.diff(targets=["metrics.json"])["diff"]["metrics.json"]
    assert changes["mcd.value"]["diff"] == 1
    assert changes["mcd.low"]["new"] is None
