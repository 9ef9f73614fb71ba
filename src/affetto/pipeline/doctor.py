"""Finding what would stop the active experiment hours into a run."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import requests

from affetto.corpus.listing import list_clips
from affetto.corpus.manifest import Utterance, read_left_out, read_manifest
from affetto.downloads.catalogue import CORPORA
from affetto.errors import AffettoError
from affetto.extras import require_extra
from affetto.pipeline import cluster, resources
from affetto.pipeline.experiment_source import warn_if_config_changed
from affetto.pipeline.job import Job, Raw
from affetto.pipeline.plan import Plan
from affetto.pipeline.sources import Sources
from affetto.pipeline.validation import (
    Entry,
    Requirements,
    apply_transcripts,
    inspect_clips,
    validate_corpus,
)
from affetto.pipeline.wanted import Wanted
from affetto.pipeline.workspace import read_params, read_site, tracking_server
from affetto.places import cache, transcripts_file

GIGABYTES_A_CLIP = 0.0004  # four seconds of audio and mels
GIGABYTES_A_MODEL = 1.0
GIGABYTES_A_TUNED_MODEL = 3.0  # with its voice, and the kept copy of each
LAST_ATTEMPT = 4  # with the profile's retries


class Finding(NamedTuple):
    subject: str
    sound: bool
    message: str


class _Forgiving(Sources):
    """Notes each fault and goes on, so that all are told at once."""

    faults: list[AffettoError]

    def refuse(self, error: AffettoError) -> Raw:
        self.faults.append(error)
        return Raw("", Path, 0)


def examine() -> Iterator[Finding]:
    sources = _Forgiving(read_site())
    sources.faults = []
    plan = Plan(read_params(), sources)
    yield Finding("parameters", True, f"{plan.params.experiment}, {len(plan.jobs)} jobs")
    warn_if_config_changed(plan.params)
    for fault in sources.faults:
        yield Finding("inputs", False, str(fault))
    for subject, check in _checks(plan):
        try:
            yield Finding(subject, True, check())
        except (AffettoError, OSError) as error:
            yield Finding(subject, False, str(error))


def _checks(plan: Plan) -> Iterator[tuple[str, Callable[[], str]]]:
    for job in plan.jobs.values():
        raw = job.arguments.get("source") or job.arguments.get("textgrids")
        found = isinstance(raw, Raw) and raw.digest and (not raw.wanted or raw.wanted.cached())
        if job.step == "corpus" and found:
            yield f"{job.name} corpus", partial(_corpus, job, plan)
        elif job.step == "durations" and found:
            yield "TextGrids", partial(_textgrids, job.arguments["textgrids"])
        elif job.step == "download" and job.content != "":
            yield f"{job.name} download", partial(_download, job, plan)
    yield "disk", partial(_disk, plan)
    on_cluster = "slurm" in plan.sources.site.model_fields_set or bool(shutil.which("sbatch"))
    yield "GPU", partial(_gpu, plan, on_cluster)
    if on_cluster:
        yield "SLURM", partial(_slurm, plan)
    if uri := tracking_server():
        yield "MLflow", partial(_server, uri)


def _corpus(job: Job, plan: Plan) -> str:
    settings, source = job.arguments["settings"], job.arguments["source"]
    split = plan.jobs["split", job.name]
    features = split.arguments["features"]
    has_features = all(shard.stamp.exists() for shard in features.jobs)
    try:
        directory = source.locate()
    except AffettoError:
        if has_features:
            return f"{settings.name} is not on this machine, but its features are"
        raise
    listing = list_clips(directory, settings.name)

    def inspect(clips: list[Utterance]) -> list[Entry]:
        if has_features:  # decoding a large corpus again takes minutes
            corpus = split.arguments["corpus"]  # the transcribe job, if there is one
            losses = read_left_out(corpus.folder) if corpus.stamp.exists() else []
            listed = set(listing[1])
            losses = [loss for loss in losses if loss.fault and loss not in listed]
            return [*read_manifest(features.folder), *losses, *read_left_out(features.folder)]
        clips = apply_transcripts(directory, clips, transcripts_file())
        return inspect_clips(directory, clips, plan.params.mel)

    if job.name == "main":
        requirements = Requirements.from_params(plan.params)
    else:
        requirements = Requirements(settings, plan.params.mel)
    lists = split.arguments["lists"]
    has_lists = all(
        raw.digest and (not raw.wanted or raw.wanted.cached()) for raw in lists.values()
    )
    split_lists = {part: raw.locate() for part, raw in lists.items()} if has_lists else None
    clips, left_out = validate_corpus(directory, listing, requirements, inspect, split_lists)
    speakers = len({clip.speaker for clip in clips})
    return f"{settings.name}: {len(clips)} clips, {speakers} speakers, {len(left_out)} left out"


def _download(job: Job, plan: Plan) -> str:
    wanted: Wanted = job.arguments["wanted"]
    if job.name == "embedder":
        require_extra(plan.params.embedder.name)
    if job.name == "emotion_map":
        require_extra("emotion2vec")
    if wanted.cached():
        return f"{wanted.name or wanted.kind.upper()} is here"
    wanted.require_reachable()
    return f"{wanted.name or wanted.kind.upper()} will be downloaded"


def _textgrids(folder: Raw) -> str:
    from affetto.align.textgrids import TextGrids

    if not (count := len(TextGrids(folder.locate()))):
        raise AffettoError(f"{folder.locate()} has no TextGrids. Correct align.textgrids.")
    return f"{count} files"


def _disk(plan: Plan) -> str:
    due = [job for job in plan.jobs.values() if not job.stamp.exists()]
    results = GIGABYTES_A_CLIP * sum(job.size for job in due if job.step in ("features", "mfa"))
    results += GIGABYTES_A_MODEL * sum(job.step in ("adapt", "train", "judge") for job in due)
    results += GIGABYTES_A_TUNED_MODEL * sum("tuning" in job.arguments for job in due)
    downloads = sum(_gigabytes(job.arguments["wanted"]) for job in due if job.step == "download")
    if Path().stat().st_dev == cache().stat().st_dev:
        results = downloads = results + downloads
    for folder, needed, remedy in (
        (cache(), downloads, "Free some, or set XDG_CACHE_HOME to a folder on a larger disk."),
        (Path.cwd(), results, "Free some, with `affetto gc` for instance, or move the workspace."),
    ):
        if (free := shutil.disk_usage(folder).free / 1e9) < needed:
            raise AffettoError(
                f"{folder} has {free:.0f} GB free, and needs about {needed:.0f}. {remedy}"
            )
    return f"{free:.0f} GB free, and about {needed:.0f} GB needed"


def _gigabytes(wanted: Wanted) -> float:
    try:
        if wanted.cached():
            return 0
    except AffettoError:  # told under its own heading
        return 0
    # An archive and its contents are on disk together for a while.
    return 2.3 * CORPORA[wanted.name].gigabytes if wanted.kind == "corpus" else GIGABYTES_A_MODEL


def _gpu(plan: Plan, on_cluster: bool) -> str:
    import torch

    from affetto.hardware import best_device, resolve_precision

    remedy = f"Install a CUDA build of torch {torch.__version__.partition('+')[0]} from pytorch.org"
    if on_cluster and plan.sources.site.slurm.gpus:
        if not torch.version.cuda:
            raise AffettoError(
                f"This torch is built without CUDA, so jobs would leave their GPUs idle. {remedy}, "
                "or set slurm.gpus to false in config/site.yaml."
            )
        return f"torch is built for CUDA {torch.version.cuda}"
    if shutil.which("nvidia-smi") and not torch.version.cuda and not on_cluster:
        raise AffettoError(f"This machine has NVIDIA's driver, but torch has no CUDA. {remedy}.")
    device = best_device()
    if plan.params.precision == "bfloat16" and resolve_precision("auto", device) != "bfloat16":
        raise AffettoError(
            "This machine only emulates bfloat16, which is many times slower. Set precision to float32."
        )
    return torch.cuda.get_device_name() if device.type == "cuda" else "none; the CPU will be used"


def _slurm(plan: Plan) -> str:
    jobs = [job for job in plan.jobs.values() if not resources.is_local(job)]
    cluster.try_requests(
        (resources.threads(job, plan), resources.request(job, plan, LAST_ATTEMPT, on_cluster=True))
        for job in jobs
    )
    return f"accepts all {len(jobs)} jobs"


def _server(uri: str) -> str:
    try:
        requests.get(f"{uri.rstrip('/')}/health", timeout=10)
    except requests.RequestException as error:
        raise AffettoError(
            "The tracking server does not answer. Start it, or correct tracking_uri in "
            "config/site.yaml or MLFLOW_TRACKING_URI."
        ) from error
    return "the tracking server answers"
