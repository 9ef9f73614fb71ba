"""The DAG in miniature through SLURM, twice at once, with each run's training interrupted."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from ruamel.yaml import YAML

from affetto.files import read_json
from tests.system.cluster import slurm, wait_for
from tests.workspaces import MINIATURE

pytestmark = pytest.mark.system
GPU_RULES = {"embed", "adapt", "train", "judge", "synthesise", "score"}
WEIGHTS = "results/training/systems/matcha_dtrf/adapters.safetensors"


@pytest.fixture(scope="module")
def login(tmp_path_factory):
    with slurm(tmp_path_factory.mktemp("slurm")) as login:
        yield login


def workspace(login, root, changes=(), **settings):
    node = login(root)
    node.run("affetto", "init", ".")
    node.set(MINIATURE | dict(changes))
    threads = min(8, len(os.sched_getaffinity(0)))  # as locally, since weights depend on it
    YAML().dump({"threads": threads, "slurm": settings}, node / "config/site.yaml")
    with (node / "slurm/config.yaml").open("a") as profile:
        profile.write("slurm-init-seconds-before-status-checks: 9\n")
    node.commit()
    return node


def run_and_interrupt(node, command, interruption):
    """Training is held, after its first checkpoint, until SLURM wakes it in order to end it."""
    with ThreadPoolExecutor() as pool:
        run = pool.submit(node.run, *command)
        wait_for(lambda: run.done() or list(node.root.glob(".affetto/checkpoints/train-*")))
        for process in psutil.process_iter(["cwd", "cmdline"]):
            words = process.info["cmdline"] or []
            here = process.info["cwd"] == str(node.root) and "python" in "".join(words[:1])
            if here and any(word.startswith("logs/train/") for word in words):
                process.send_signal(signal.SIGSTOP)
        for job in [job for job in node.jobs() if job["rule"] == "train"]:
            node.run(*(word.format(job["id"]) for word in interruption))
        node.output = run.result()
    return node


@pytest.fixture(scope="module")
def runs(login, miniature, tmp_path_factory):
    """`miniature` has filled the caches: the cluster has no network."""
    home = tmp_path_factory.mktemp("runs")
    plain = workspace(
        login, home / "plain", {"shard_size": 15}, gpu_partition="cards", gpu_type="card"
    )
    by_dvc = workspace(login, home / "dvc")
    by_dvc.environment["SNAKEMAKE_PROFILE"] = "slurm"
    commands = [["snakemake", "--profile", "slurm"], ["dvc", "repro"]]
    interruptions = [["scancel", "{}"], ["scontrol", "update", "JobId={}", "TimeLimit=1"]]
    with ThreadPoolExecutor() as pool:
        nodes = pool.map(run_and_interrupt, [plain, by_dvc], commands, interruptions)
        return dict(zip(["CANCELLED", "TIMEOUT"], nodes, strict=True))


@pytest.mark.parametrize("ending", ["CANCELLED", "TIMEOUT"])
def test_interrupted_training_resumes_and_the_run_gives_the_local_results(runs, miniature, ending):
    node = runs[ending]
    first, second = [job for job in node.jobs() if job["rule"] == "train"]
    assert (first["state"], second["state"]) == (ending, "COMPLETED")
    assert int(second["memory"][:-1]) > int(first["memory"][:-1])
    (log,) = node.root.glob("logs/train/*.log")
    assert (
        int(log.read_text().partition("Resuming from step ")[2].split()[0]) > 15
    )  # saved when told
    assert (node / WEIGHTS).read_bytes() == (miniature / WEIGHTS).read_bytes()
    metrics = "results/report/metrics.json"
    assert read_json(node / metrics) == read_json(miniature / metrics)


def test_gpu_rules_ask_for_one_shards_are_jobs_and_small_steps_stay_local(runs):
    jobs = runs["CANCELLED"].jobs()
    assert {(job["rule"], job["partition"], job["gpus"]) for job in jobs} == {
        *((rule, "cards", "gres:gpu:card:1") for rule in GPU_RULES),
        *((rule, "main", "N/A") for rule in ("render", "features", "align")),
    }
    assert [job["rule"] for job in jobs].count("features") == 2
    assert {job["rule"] for job in runs["TIMEOUT"].jobs() if "gpu" in job["gpus"]} == GPU_RULES
    assert (runs["TIMEOUT"] / "dvc.lock").exists()


def test_a_job_keeps_to_its_partitions_limit_and_its_failure_ends_the_run_with_its_log(
    login, miniature, tmp_path
):
    node = workspace(login, tmp_path, {"render.sentences": 81}, partition="brief")
    output = node.run("snakemake", "--profile", "slurm", "--retries", "1", fails=True)
    assert [(job["state"], job["limit"]) for job in node.jobs()] == [("FAILED", "5:00")] * 2
    (log,) = node.root.glob("logs/render/*.log")
    assert str(log) in "".join(output.splitlines()[-5:])
    assert "Lower render.sentences" in log.read_text()


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"gpu_partition": "cards", "gpu_type": "card"}, "ok   SLURM: accepts all"),
        ({"partition": "mian"}, "invalid partition specified: mian"),
        ({"gpu_type": "a100"}, "FAIL SLURM: A job with --gpus=a100:1"),
    ],
)
def test_doctor_tries_the_settings_on_the_cluster(login, miniature, tmp_path, settings, verdict):
    node = workspace(login, tmp_path, **settings)
    assert verdict in node.start("affetto", "doctor").communicate()[0]
    assert not node.jobs()


def test_a_request_that_could_never_start_stops_the_run_before_the_first_job(login, tmp_path):
    node = workspace(login, tmp_path, gpu_type="a100")
    assert "--gpus=a100:1" in node.run("snakemake", "--profile", "slurm", fails=True)
    assert not node.jobs()
