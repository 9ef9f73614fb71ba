import shutil
import sys
import time

from affetto.errors import AffettoError
from affetto.pipeline import cluster, resources, stages
from affetto.pipeline.job import folder_of
from affetto.pipeline.plan import Plan
from affetto.pipeline.workspace import TEMPLATE

try:
    PLAN = Plan.active(trusting=not workflow.is_main_process)
    if workflow.is_main_process:
        stages.check_workspace(PLAN)
except (AffettoError, OSError) as error:
    sys.exit(f"Error: {error}")

STARTED = time.time()
PYTHON = sys.executable
SCRIPTS = str(TEMPLATE / "workflow" / "scripts")
RUN_JOB = "{PYTHON:q} {SCRIPTS:q}/run_job.py {output:q} {log:q} {threads}"


wildcard_constraints:
    name=r"[^/.]+(?:/shard-\d+)?",
    key="[0-9a-f]{16}",


def job_of(step, wildcards):
    return PLAN.jobs[step, wildcards.get("name", "")]


def stamp(step):
    """A rule's one declared output. The real files lie beside it, at paths that never change."""
    return f"{folder_of(step, '{name}')}/{{key}}.done"


def stamps(jobs):
    return [str(job.stamp) for job in jobs]


def needs(step):
    def get_input_stamps(wildcards):
        # A stamp is written last and atomically, so its job is complete even if Snakemake was killed
        # before it could record that. The DAG does not exist yet when this file is parsed.
        workflow.dag.ignore_incomplete = True
        return stamps(job_of(step, wildcards).needs)

    return get_input_stamps


def record(step, ending):
    return f"logs/{step}/{'{name}.' if '{name}' in stamp(step) else ''}{{key}}.{ending}"


def cores(step):
    here = workflow.is_main_process and workflow.local_exec and workflow.resource_settings.cores
    return lambda wildcards: resources.threads(job_of(step, wildcards), PLAN, here or None)


def asks(step):
    """Memory, time, GPU, account and partition, from affetto/pipeline/resources.py."""

    def resource(name):
        return lambda wildcards, attempt: getattr(
            resources.request(job_of(step, wildcards), PLAN, attempt, submitting()), name
        )

    # What the site's settings leave open is left to Snakemake's --default-resources.
    requests = [resources.request(job, PLAN) for job in PLAN.jobs.values() if job.step == step]
    fields = cluster.Request._fields
    return {name: resource(name) for name in fields if any(getattr(r, name) for r in requests)}


def submitting():
    return workflow.is_main_process and workflow.non_local_exec and shutil.which("sbatch")


onstart:
    due = list(workflow.dag.needrun_jobs())
    forced = [job for job in due if workflow.dag.reason(job).forced]
    try:
        if submitting():
            cluster.try_requests(
                (job.threads, cluster.Request(*map(job.resources.get, cluster.Request._fields)))
                for job in due
                if not job.is_local
            )
        stages.begin(PLAN, *({str(p) for job in jobs for p in job.output} for jobs in (due, forced)))
    except AffettoError as error:
        sys.exit(f"Error: {error}")


onsuccess:
    if PLAN.jobs["report", ""].stamp.exists():
        print(f"The report is {PLAN.jobs['report', ''].folder.absolute()}/index.html", file=sys.stderr)


onerror:
    for failed in stages.failures(PLAN, STARTED):
        print(f"{failed.label} did not finish. Its log is {failed.log.absolute()}", file=sys.stderr)
