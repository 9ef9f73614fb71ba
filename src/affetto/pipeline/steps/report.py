"""The experiment's figures as JSON, CSV, LaTeX and PDF, its curves for `dvc plots`, and the page."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from affetto.corpus.manifest import read_left_out, read_manifest
from affetto.files import read_json, read_rows, write_json
from affetto.pipeline.outputs import list_changed_outputs
from affetto.pipeline.params import Params
from affetto.pipeline.work import Work
from affetto.report.listening import listening_tables
from affetto.report.overview import own_tables
from affetto.report.page import write_pages
from affetto.report.papers import gathered, paper_tables
from affetto.report.plots import draw_plots
from affetto.scoring.clips import PRECISION
from affetto.scoring.comparison import Record
from affetto.scoring.judges.judge import why_absent
from affetto.scoring.results import Results, pooled
from affetto.scoring.settings import RECORDINGS


def run(
    work: Work,
    params: Params,
    split: Path,
    speech: dict[str, Path],
    scores: dict[str, Path],
    validation: dict[str, Path],
    tempo: dict[str, Path],
    timing: dict[str, Path],
    points: dict[str, Path],
    ratings: Path | None,
    bridged: dict[str, Path],
    scored_by: dict[str, Any],
    judge: Path | None,
    training: dict[str, Path],
    losses: dict[str, Path],
    models: dict[str, Path],
    papers: Path,
    template: Path,
) -> None:
    corpus, clips = read_manifest(split), _frames(scores, "scores.jsonl")
    known = pd.DataFrame(corpus)[["id", "speaker", "emotion"]]
    validated = {
        name: own.merge(known) for name, own in _frames(validation, "losses.jsonl").items()
    }
    results = Results.of(clips, validated, params.bases, params.repeats, params.scoring)
    results.write(work.out)
    Record.of(params.model_dump(mode="json"), scored_by, clips).write(work.out / "record.json")

    tests = read_json(ratings / "listening.json") if ratings else {}
    timed = {name: read_json(folder / "timing.json") for name, folder in timing.items()}
    tempi = {name: read_json(folder / "tempo.json") for name, folder in tempo.items()}
    baselines = params.scoring.baseline or " or ".join(dict.fromkeys(params.bases.values()))
    tables = own_tables(results, baselines)
    printed = list(
        paper_tables(papers, params.tables, gathered(results, tempi, timed, tests), results)
    )
    rated = {name: list(listening_tables(name, test)) for name, test in tests.items()}
    for table in chain(tables.values(), printed, *rated.values()):
        table.write(work.out / "tables")
    plots = draw_plots(
        work.out / "figures",
        results,
        pooled(clips, params.repeats),
        _frames(points, "points.jsonl"),
    )

    runs = {name: read_json(folder / "training.json") for name, folder in training.items()}
    for name, record in runs.items():
        rows = [
            {"step": row["step"], **row["validation"]}
            for row in record["history"]
            if "validation" in row
        ]
        write_json(work.out / "curves" / f"{name}.json", rows)

    shown = {name: folder for name, folder in speech.items() if name not in params.repeats}
    write_pages(
        work.out,
        template,
        shown,
        clips,
        has_recordings=not list_changed_outputs(speech[RECORDINGS]),  # a clone has none
        runs=runs,
        mel=params.mel,
        params=params,
        results=results,
        tables=tables,
        papers=printed,
        tests=tests,
        rated=rated,
        plots=list(plots),
        failures={n: own["failure"].count() for n, own in clips.items() if "failure" in own},
        timed_on=sorted({own["device"] for own in timed.values()}),
        spoke_in={
            name: sorted({read_json(file) for file in folder.rglob(PRECISION)})
            for name, folder in shown.items()
        },
        bridges=_bridges(bridged),
        no_judge=judge and why_absent(judge),
        transcribed=sum(clip.transcribed for clip in corpus),
        tested=len(clips[RECORDINGS]),
        splits=Counter(clip.split for clip in corpus),
        left_out=[*dict.fromkeys(loss for f in losses.values() for loss in read_left_out(f))],
        models={
            role: read_json(folder / "source.json")["model"] for role, folder in models.items()
        },
    )


def _frames(folders: dict[str, Path], file: str) -> dict[str, pd.DataFrame]:
    return {name: pd.DataFrame(read_rows(folder / file)) for name, folder in folders.items()}


def _bridges(voices: dict[str, Path]) -> dict[str, Any]:
    if not voices:
        return {}
    from affetto.report.bridges import show_bridges  # and torch with it

    return show_bridges(voices)
