"""What each job asks of a cluster. Steps that are not listed are small, and stay local."""

import math
from typing import NamedTuple

from affetto.pipeline.cluster import Request, time_limit
from affetto.pipeline.job import Job
from affetto.pipeline.plan import Plan

MINUTES_TO_START = 10
MEGABYTES_TO_FINE_TUNE = 16_000
MEGABYTES_A_CLIP = 0.02  # of manifests and indices; audio and features stay on disk
SLOWER_ON_CPU = 20


class Appetite(NamedTuple):
    gpu: bool
    threaded: bool
    megabytes: int
    seconds_each: float  # of the clips in the job's size, generously


APPETITES = {
    "render": Appetite(False, True, 2000, 1),
    "transcribe": Appetite(True, True, 4000, 0.3),
    "takes": Appetite(False, False, 2000, 0.3),
    "warp": Appetite(True, True, 4000, 0.2),
    "styles": Appetite(True, True, 6000, 0.2),
    "convert": Appetite(False, False, 6000, 0),
    "features": Appetite(False, False, 2000, 0.3),
    "embed": Appetite(True, True, 6000, 0.1),
    "backbone": Appetite(True, True, 8000, 0.02),
    "align": Appetite(False, False, 3000, 0.5),
    "mfa": Appetite(False, True, 8000, 2),
    "durations": Appetite(False, False, 2000, 0.02),
    "adapt": Appetite(True, True, 8000, 0.02),
    "train": Appetite(True, True, 8000, 0.02),
    "calibrate": Appetite(True, True, 6000, 2),
    "judge": Appetite(True, True, 12000, 0.05),
    "analyse": Appetite(False, False, 2000, 4),
    "validate": Appetite(True, True, 6000, 1),
    "synthesise": Appetite(True, True, 6000, 1),
    "tempo": Appetite(False, False, 3000, 0.1),
    "time": Appetite(True, True, 6000, 2),
    "project": Appetite(True, True, 6000, 0.5),
    "score": Appetite(True, True, 8000, 2),
}


def is_local(job: Job) -> bool:
    converts_only = job.step == "backbone" and "pretrain" not in job.arguments
    return job.step not in APPETITES or converts_only


def threads(job: Job, plan: Plan, cores: int | None = None) -> int:
    """One machine's `cores` are shared among the backbones: side by side, they finish sooner."""
    if is_local(job) or not APPETITES[job.step].threaded:
        return 1
    most, backbones = plan.sources.site.threads, {s.backbone for s in plan.params.systems.values()}
    return min(most, max(1, cores // len(backbones))) if cores else most


def request(job: Job, plan: Plan, attempt: int = 1, on_cluster: bool = False) -> Request:
    if is_local(job):
        return Request(2000, 120)
    appetite, slurm = APPETITES[job.step], plan.sources.site.slurm
    gpu = appetite.gpu and slurm.gpus
    partition = (slurm.gpu_partition if gpu else None) or slurm.partition
    seconds = job.size * appetite.seconds_each * (SLOWER_ON_CPU if gpu != appetite.gpu else 1)
    limits = slurm.max_minutes, time_limit(partition) if on_cluster else None
    megabytes = MEGABYTES_TO_FINE_TUNE if "tuning" in job.arguments else appetite.megabytes
    return Request(
        round((megabytes + MEGABYTES_A_CLIP * plan.clips) * (1 + attempt) / 2),
        min(math.ceil(MINUTES_TO_START + seconds / 60) * attempt, *filter(None, limits)),
        1 if gpu else None,
        slurm.gpu_type if gpu else None,
        slurm.account,
        partition,
    )
