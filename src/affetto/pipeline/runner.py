"""Running one job, so that its folder is always either whole and stamped, or stale."""

import errno
import logging
import os
import shutil
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

from affetto.errors import AffettoError
from affetto.files import atomic, sha256, write_json
from affetto.memory import limit_kernel_caches, tune_process
from affetto.pipeline import store
from affetto.pipeline.corpus_audio import get_audio_dependencies, is_corpus_audio
from affetto.pipeline.job import MODEL_STEPS, STORED_STEPS, Job
from affetto.pipeline.live import LiveRun
from affetto.pipeline.outputs import (
    check_outputs,
    hash_files,
    install_outputs,
    list_changed_outputs,
    replace_outputs,
)
from affetto.pipeline.plan import Plan
from affetto.pipeline.stamps import (
    describe_run,
    get_git_state,
    read_job_stamp,
    read_stamp,
    write_stamp,
)
from affetto.pipeline.work import Work
from affetto.pipeline.workspace import state, tracking_server
from affetto.places import home
from affetto.progress import log


def main(stamp: str, log_file: str, threads: str) -> None:
    label = Path(stamp).parent.relative_to("results").as_posix().replace("%", "%%")
    for handler in (logging.StreamHandler(), logging.FileHandler(log_file, encoding="utf-8")):
        handler.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
        log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    tune_process(for_synthesis=False)
    try:
        plan = Plan.active(trusting=True)
        job = _planned(plan, Path(stamp))
        if "affetto.voice.voice" in job.code:
            limit_kernel_caches()
        run_job(job, int(threads), plan.params.experiment)
    except Exception as error:
        is_disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        log.error(
            "Error: %s", error, exc_info=not (is_disk_full or isinstance(error, AffettoError))
        )
        sys.exit(1)


def _planned(plan: Plan, stamp: Path) -> Job:
    for job in plan.jobs.values():
        if job.stamp == stamp:
            return job
    raise AffettoError(
        "The parameters, code or data changed while this job waited. Start the run again."
    )


def run_job(job: Job, threads: int, experiment: str) -> None:
    start = time.monotonic()
    with store.lock(job.key):  # a pre-empted job may still be alive beside its replacement
        if job.stamp.exists():
            return
        check_outputs(job.needs)
        git_state = get_git_state()
        if not store.find(job):
            for need in get_audio_dependencies(job):
                _restore_corpus_audio(need, threads)
        lineage = store.lineage(job)
        staging_directory = state() / "drafts" / lineage
        if entry := store.find(job):
            kind = "model trained" if job.step in MODEL_STEPS else "results computed"
            log.info("Restoring the %s earlier with these inputs", kind)
        else:
            with atomic(store.get_attempt_path(job)) as temporary_path:
                temporary_path.write_text(job.key)
            _run_step(job, staging_directory, threads, LiveRun(experiment, job.label, lineage))
            fields = describe_run(job, lineage, git_state)
            if job.step in STORED_STEPS:
                entry = store.add_model(job, staging_directory, fields)
        store.checkpoint(job).unlink(missing_ok=True)
        if entry:
            fields = read_stamp(entry)
            store.copy_files(entry, staging_directory, list(fields["outputs"]))
        if read_job_stamp(job.folder):
            store.keep(job.folder)
        hashes = replace_outputs(staging_directory, job.folder)
        write_stamp(job, job.folder, fields | {"outputs": hashes})
        shutil.rmtree(staging_directory)
    log.info("Done in %.0f s", time.monotonic() - start)


def _restore_corpus_audio(job: Job, threads: int) -> None:
    """Rebuild the corpus audio that DVC left out of a finished job's directory.

    The stamp keeps its id, so the jobs that were built on it stay current.
    """
    if not list_changed_outputs(job.folder):
        return
    with store.lock(job.key):
        check_outputs([job])
        if not (names := list_changed_outputs(job.folder)):
            return
        stamp = read_stamp(job.folder)
        staging_directory = state() / "drafts" / store.lineage(job)
        original = home() / job.folder  # another directory in DVC's temporary copy of a workspace
        if hash_files(original, names) == {name: stamp["outputs"][name] for name in names}:
            store.copy_files(original, staging_directory, names)
        else:
            log.info("Rebuilding the corpus audio in %s", job.folder)
            for need in get_audio_dependencies(job):
                _restore_corpus_audio(need, threads)
            _run_step(job, staging_directory, threads, LiveRun("", job.label, ""))
            _check_same_outputs(job, staging_directory, stamp["outputs"])
        hashes = stamp["outputs"] | install_outputs(staging_directory, job.folder, names)
        shutil.rmtree(staging_directory)
        if hashes != stamp["outputs"]:  # another CPU rounds differently
            status = job.stamp.stat()
            write_json(job.stamp, stamp | {"outputs": hashes})
            os.utime(job.stamp, ns=(status.st_atime_ns, status.st_mtime_ns))


def _check_same_outputs(job: Job, staging_directory: Path, expected: dict[str, str]) -> None:
    """Rebuilt audio is valid only if the manifests and indexes that come with it are unchanged."""
    for name, expected_hash in expected.items():
        path = staging_directory / name
        if not path.exists() or not (
            is_corpus_audio(job.step, name) or sha256(path) == expected_hash
        ):
            raise AffettoError(
                f"Rebuilding the corpus audio gave another {job.folder / name} on this machine. "
                f"Run `affetto run -R {job.step}`, which also reruns the jobs after it."
            )


def _run_step(job: Job, draft: Path, threads: int, live: LiveRun) -> None:
    scratch, finished = draft.with_name(f"{draft.name}-scratch"), False
    for directory in (draft, scratch):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
    work = Work(draft, scratch, store.checkpoint(job), threads)
    try:
        step = resolve_name(f"{job.body}:run")
        step(work._replace(watch=live.watch) if tracking_server() else work, **job.step_arguments())
        finished = True
    finally:
        live.close(finished)
        shutil.rmtree(scratch, ignore_errors=True)
