"""What happens around the jobs: at the start of a run, and at the end of a DVC stage."""

from collections.abc import Collection
from pathlib import Path

from affetto.files import write_json
from affetto.pipeline import store
from affetto.pipeline.corpus_audio import get_audio_dependencies
from affetto.pipeline.experiment_source import warn_if_config_changed
from affetto.pipeline.job import STAGES, Job
from affetto.pipeline.outputs import (
    add_to_inventory,
    check_outputs,
    list_changed_outputs,
    list_inventoried_directories,
    remove_job_directory,
)
from affetto.pipeline.plan import Plan
from affetto.pipeline.privacy import protect_private_data
from affetto.pipeline.stamps import find_job_directories, order_stamp_mtimes, read_stamp
from affetto.pipeline.steps import download
from affetto.pipeline.workspace import RESULTS


def stage_jobs(plan: Plan, stage: str) -> list[Job]:
    return [job for job in plan.jobs.values() if job.folder.parts[1] in STAGES[stage]]


def write_keys(plan: Plan) -> None:
    """DVC's stages depend on these files, and so go stale exactly when Snakemake's jobs do."""
    protect_private_data(plan.params.share)
    warn_if_config_changed(plan.params)
    for stage in STAGES:
        write_json(
            RESULTS / "keys" / f"{stage}.json",
            {job.label: job.key for job in stage_jobs(plan, stage)},
        )


def check_workspace(plan: Plan) -> None:
    """Run before Snakemake builds its DAG, and so even when it then has nothing to do."""
    protect_private_data(plan.params.share)
    warn_if_config_changed(plan.params)
    check_outputs(job for job in plan.jobs.values() if job.stamp.exists())
    order_stamp_mtimes(plan.jobs.values())


def list_obsolete_directories(plan: Plan) -> list[Path]:
    """Return the directories that hold outputs of jobs that `plan` does not have."""
    directories = {*find_job_directories(), *filter(Path.exists, list_inventoried_directories())}
    return sorted(directories - {job.folder for job in plan.jobs.values()})


def begin(plan: Plan, due_stamps: Collection[str], forced_stamps: Collection[str]) -> None:
    """Keep the models that came by other ways, such as `dvc pull`, and clear out removed jobs."""
    for directory in find_job_directories():
        store.keep(directory)
        add_to_inventory(directory, read_stamp(directory)["outputs"])
    for directory in list_obsolete_directories(plan):
        remove_job_directory(directory)
    due = [job for job in plan.jobs.values() if str(job.stamp) in due_stamps]
    for job in due:
        if str(job.stamp) in forced_stamps:
            store.retire(job)
    # A download's stamp may have come from another machine, and a compute node cannot fetch.
    for need in dict.fromkeys(need for job in _add_audio_rebuilds(due) for need in job.needs):
        if need.step == "download" and need not in due:
            download.fetch(need.arguments["wanted"])


def _add_audio_rebuilds(due: list[Job]) -> list[Job]:
    """Return `due` with the finished jobs whose steps will run again to rebuild corpus audio."""
    jobs, visited = list(due), set(due)
    for job in jobs:
        for need in set(get_audio_dependencies(job)) - visited:
            visited.add(need)
            if list_changed_outputs(need.folder):
                jobs.append(need)
    return jobs


def failures(plan: Plan, since: float) -> list[Job]:
    """The jobs that began, and did not finish."""
    begun = [job for job in plan.jobs.values() if job.log.exists() and not job.stamp.exists()]
    return [job for job in begun if job.log.stat().st_mtime >= since]


def seal(plan: Plan, stage: str) -> None:
    """Refuse to let DVC record anything but what the jobs wrote."""
    check_outputs(stage_jobs(plan, stage))
