"""A real one-node SLURM, in a network namespace that has only loopback."""

import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager

from tests.workspaces import Workspace

SETTINGS = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
MailProg=/bin/true
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 RealMemory=200000 Gres=gpu:card:2
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=cards Nodes=ALL State=UP
PartitionName=brief Nodes=ALL State=UP MaxTime=5
"""


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class LoginNode(Workspace):
    def __init__(self, root, enter, **environment):
        super().__init__(root, **environment)
        self.enter = enter

    def start(self, *command):
        return super().start(*self.enter, *command)

    def jobs(self):
        """Those that this workspace submitted."""
        fields = (
            "JobID:|,Comment:|,State:|,Partition:|,tres-per-job:|,TimeLimit:|,MinMemory:|,WorkDir:"
        )
        lines = self.run("squeue", "--noheader", "--states=all", "--sort=i", f"--Format={fields}")
        names = ["id", "rule", "state", "partition", "gpus", "limit", "memory", "folder"]
        jobs = [dict(zip(names, line.split("|"), strict=True)) for line in lines.splitlines()]
        return [
            j | {"rule": j["rule"].split("_")[1]} for j in jobs if j["folder"] == str(self.root)
        ]


@contextmanager
def daemon(*command, environment=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(word) for word in command], env=environment, **quiet)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def slurm(home):
    """Gives a function from a folder to a `LoginNode` there."""
    assert shutil.which("slurmctld"), "install slurm-wlm, munge and iproute2, and run as root"
    for folder in ("state", "spool", "bin"):
        (home / folder).mkdir()
    (home / "slurm.conf").write_text(SETTINGS.format(home=home))
    (home / "gres.conf").write_text("Name=gpu Type=card File=/dev/null,/dev/zero\n")
    # Snakemake's job step drops SLURM_CONF.
    (home / "bin/srun").write_text(
        f'#!/bin/sh\nSLURM_CONF={home}/slurm.conf exec {shutil.which("srun")} "$@"\n'
    )
    (home / "bin/srun").chmod(0o755)
    (home / "munge.key").write_bytes(os.urandom(64))
    (home / "munge.key").chmod(0o400)
    with ExitStack() as daemons:
        network = "hostname localhost && ip link set lo up && ip addr add 127.0.0.2/8 dev lo"
        script = f"{network} && touch {home}/up && exec sleep infinity"
        holder = daemons.enter_context(daemon("unshare", "--net", "--uts", "sh", "-c", script))
        wait_for((home / "up").exists, 10)
        enter = ["nsenter", f"--target={holder.pid}", "--net", "--uts"]

        def login(root):
            node = LoginNode(
                root, enter, SLURM_CONF=f"{home}/slurm.conf", OMP_WAIT_POLICY="passive"
            )
            node.environment["PATH"] = f"{home}/bin{os.pathsep}{node.environment['PATH']}"
            return node

        files = {"socket": "sock", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={home}/munge.{ending}" for option, ending in files.items()]
        daemons.enter_context(daemon(*enter, "munged", "--foreground", "--force", *options))
        wait_for((home / "munge.sock").exists, 10)
        for program in ("slurmctld", "slurmd"):
            daemons.enter_context(
                daemon(*enter, program, "-D", environment=login(home).environment)
            )
        wait_for(lambda: "idle" in login(home).start("sinfo").communicate()[0], 60)
        try:
            yield login
        finally:
            login(home).run("scancel", "--user=root", "--signal=KILL", "--full")
