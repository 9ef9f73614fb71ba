"""Log each system to MLflow: a run for its model, and a child run for this evaluation."""

from pathlib import Path
from typing import Any

from affetto.files import read_json, write_json
from affetto.pipeline.digests import digest
from affetto.pipeline.params import Params
from affetto.pipeline.stamps import read_stamp
from affetto.pipeline.tracking import EvaluationRun, ModelRun, log_runs
from affetto.pipeline.work import Work
from affetto.scoring.clips import read_spoken
from affetto.scoring.comparison import Record
from affetto.scoring.intervals import Interval
from affetto.scoring.results import Results

# Sections of params.yaml that can change without training again, so a model's run omits them.
EVALUATION = {
    "vocoder",
    "sampling",
    "speaking_precision",
    "synthesis",
    "judge",
    "scoring",
    "calibration",
    "maps",
    "timed_clips",
    "tables",
    "departures",
    "outside",
    "f5",
    "share",
}
BACKBONE_SECTIONS = {"matcha", "kokoro", "styletts2"}


def run(
    work: Work,
    params: Params,
    corpus: Path,
    training: dict[str, Path],
    speech: dict[str, Path],
    report: Path,
) -> None:
    results = Results.read(report)
    record = Record.read(report / "record.json")
    data_tags = {"data_hash": read_stamp(corpus)["inputs"]["arguments"]["source"]}
    report_tags = data_tags | _get_git_tags(read_stamp(report))
    evaluations = []
    for name, training_directory in training.items():
        model = _build_model_run(name, params, training_directory, data_tags)
        system_record = record.only(name).model_dump(mode="json")
        metrics, reasons = _flatten_intervals(_collect_intervals(results, name))
        unused_sections = _get_unused_sections(params, name)
        settings = {k: v for k, v in system_record["params"].items() if k not in unused_sections}
        evaluations.append(
            EvaluationRun(
                model=model,
                identity=digest([model.identity, system_record | {"params": settings}, metrics]),
                tags=report_tags | reasons,
                metrics=metrics,
                audio=_select_samples(speech[name]),
                record=system_record,
            )
        )
    write_json(work.out / "runs.json", log_runs(params.experiment, evaluations))


def _get_unused_sections(params: Params, system: str) -> set[str]:
    return BACKBONE_SECTIONS - {params.systems[system].backbone}


def _build_model_run(name: str, params: Params, directory: Path, tags: dict[str, Any]) -> ModelRun:
    stamp = read_stamp(directory)
    training = read_json(directory / "training.json")
    parameters = params.model_dump(exclude=EVALUATION | _get_unused_sections(params, name))
    parameters["systems"] = {name: params.systems[name].model_dump(exclude={"sampling", "sweep"})}
    parameters.get("styletts2", {}).pop("diffusion", None)
    training_tags = {"job_key": stamp["key"], "precision": training["precision"]}
    return ModelRun(
        name=name,
        identity=digest(["model", name, stamp["key"], stamp["outputs"]]),
        lineage=stamp["lineage"],
        parameters=parameters,
        tags=tags | training_tags | _get_git_tags(stamp),
        history=training["history"],
    )


def _get_git_tags(stamp: dict[str, Any]) -> dict[str, str]:
    """Return MLflow's commit and dirty tags, each only if `stamp` records it."""
    tags = {}
    if stamp.get("commit"):
        tags["mlflow.source.git.commit"] = stamp["commit"]
    if stamp.get("dirty") is not None:
        tags["mlflow.source.git.dirty"] = str(stamp["dirty"]).lower()
    return tags


def _select_samples(speech_directory: Path) -> list[Path]:
    """Return the first synthesized clip at strength 1 of each part and emotion."""
    samples: dict[tuple[str, str], Path] = {}
    for clip, path in read_spoken(speech_directory).items():
        if clip.strength == 1:
            samples.setdefault((clip.part, clip.emotion), path)
    return list(samples.values())


def _collect_intervals(results: Results, system: str) -> dict[str, Interval]:
    """Return the system's intervals by MLflow metric name."""
    if system in results.seeds:  # its other figures are pooled with the other seeds'
        return results.seeds[system]
    gap = results.gap_closed.get(system)
    tables = {
        "": results.metrics[system] | ({"gap_closed": gap} if gap else {}),
        "validation.clips.": results.validation.get(system, {}),
        "free.": results.free_sentences.get(system, {}),
        **{f"strength_{a}.": table for a, table in results.sweep.get(system, {}).items()},
    }
    return {
        prefix + metric: interval
        for prefix, table in tables.items()
        for metric, interval in table.items()
    }


def _flatten_intervals(intervals: dict[str, Interval]) -> tuple[dict[str, float], dict[str, str]]:
    """Return the metrics NAME, NAME.low and NAME.high, and the tags NAME.no_interval."""
    metrics = {}
    tags = {}
    for name, interval in intervals.items():
        metrics[name] = interval["value"]
        if "no_interval" in interval:
            tags[f"{name}.no_interval"] = interval["no_interval"]
        else:
            metrics |= {f"{name}.{bound}": interval[bound] for bound in ("low", "high")}
    return metrics, tags
