"""Asking SLURM what it would accept, before any job waits in its queue."""

import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from affetto.errors import AffettoError

REMEDY = "Correct slurm or threads in config/site.yaml; `sinfo -o '%P %c %m %G'` shows the nodes."


class Request(NamedTuple):
    """By the names of Snakemake's SLURM plugin."""

    mem_mb: int
    runtime: int  # minutes
    gpu: int | None = None
    gpu_model: str | None = None
    slurm_account: str | None = None
    slurm_partition: str | None = None


@cache
def time_limit(partition: str | None) -> int | None:
    """In minutes, of this partition or the default one. A job that asks for more waits for ever."""
    for line in _ask("sinfo", "--noheader", "--format=%P %l").stdout.splitlines():
        name, limit = line.split()
        if (name.rstrip("*") == partition if partition else name.endswith("*")) and ":" in limit:
            *_, days, hours, minutes, _ = map(int, ["0", "0", *limit.replace("-", ":").split(":")])
            return (days * 24 + hours) * 60 + minutes
    return None


def try_requests(jobs: Iterable[tuple[int, Request]]) -> None:
    """Given each job's threads and request, try the largest of each kind. Nothing is submitted."""
    kinds: dict[Request, list[tuple[int, int, int]]] = {}
    for threads, request in jobs:
        sizes = threads, request.mem_mb, request.runtime
        kinds.setdefault(request._replace(mem_mb=0, runtime=0), []).append(sizes)
    for kind, all_sizes in kinds.items():
        options = {
            "account": kind.slurm_account,
            "partition": kind.slurm_partition,
            "gpus": f"{kind.gpu_model}:{kind.gpu}" if kind.gpu_model else kind.gpu,
        } | dict(
            zip(
                ("cpus-per-task", "mem", "time"),
                map(max, zip(*all_sizes, strict=True)),
                strict=True,
            )
        )
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        if (trial := _ask("sbatch", "--test-only", *flags, "--wrap=true")).returncode:
            cause = " ".join(trial.stderr.split())
            raise AffettoError(f"A job with {' '.join(flags)} would not start: {cause}. {REMEDY}")


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which(command[0]):
        raise AffettoError(
            f"{command[0]} is not on PATH. Log in to the cluster, or load its module."
        )
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30)
    except subprocess.TimeoutExpired as error:
        raise AffettoError(
            "SLURM does not answer. Try again, or ask the cluster's staff."
        ) from error
