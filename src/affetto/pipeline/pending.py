"""What the next run will do, and why."""

from collections.abc import Iterator
from typing import Any

from affetto.differences import differences, flattened
from affetto.pipeline.experiment_source import warn_if_config_changed
from affetto.pipeline.job import MODEL_STEPS, Job, Raw, Shards
from affetto.pipeline.outputs import check_outputs
from affetto.pipeline.plan import Plan
from affetto.pipeline.stages import list_obsolete_directories
from affetto.pipeline.stamps import is_current, read_stamp
from affetto.pipeline.store import lineage
from affetto.pipeline.workspace import state

CAUSES_SHOWN = 4


def pending(plan: Plan) -> list[tuple[str, str]]:
    """Each job that will run, with its shards as one, and the reason."""
    due: dict[Job, str] = {}
    done = {job: read_stamp(job.folder) for job in plan.jobs.values() if job.stamp.exists()}
    check_outputs(done)
    warn_if_config_changed(plan.params)
    for job in plan.jobs.values():  # which lists a job after those that it needs
        stamp, waits = read_stamp(job.folder), [need for need in job.needs if need in due]
        if job in done and not waits and is_current(job, done):
            continue
        causes = list(_changes(job, stamp)) if stamp else ["it has no results"]
        if len(causes) > CAUSES_SHOWN:
            causes[CAUSES_SHOWN:] = [f"and {len(causes) - CAUSES_SHOWN} more"]
        after = ", ".join(dict.fromkeys(_whole(need) for need in waits))
        due[job] = "; ".join(causes) or (f"follows {after}" if after else "an input was made anew")
        entry_pattern = f"{job.step}-{job.key}-????????" if waits else lineage(job)
        if job.step in MODEL_STEPS and any(state().glob(f"models/{entry_pattern}")):
            due[job] += " (a model is kept for these inputs)"
    rows = {_whole(job): why for job, why in reversed(due.items())}
    gone = list_obsolete_directories(plan)
    return [*reversed(rows.items()), *((str(f), "will be removed") for f in gone)]


def _whole(job: Job) -> str:
    return job.label.partition("/")[0]


def _changes(job: Job, stamp: dict[str, Any]) -> Iterator[str]:
    """Those of its own, and not those that come with an earlier job."""
    old, new = stamp["inputs"], job.inputs
    given = flattened(job.arguments)
    for name, (before, after) in differences(old["arguments"], new["arguments"]).items():
        shown = name.removeprefix("settings.").removeprefix("params.")
        if isinstance(given.get(name), Raw):
            yield f"the {shown} files changed"
        elif not isinstance(given.get(name), Job | Shards) and not name.startswith("scored_by."):
            yield f"{shown}: {before} → {after}"
    for role in differences(old["models"], new["models"]):
        yield f"the {role}'s files changed"
    for module, (before, after) in differences(old["code"], new["code"]).items():
        if before and after:
            yield f"{module} was edited"
