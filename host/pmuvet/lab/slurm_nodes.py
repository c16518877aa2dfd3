"""The nodes of a Slurm partition. Each is allocated whole, and gets a copy of the Linux runner."""

import math
import secrets
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import LINUX_RUNNER, built_file
from pmuvet.lab.engine import Busy, EngineFailed, Lease, ask, last_line

_CLEANING_SECONDS = 20
_OUT_OF_SERVICE = ("down", "drain", "fail", "maint", "unknown", "future", "inval")
# salloc holds the node while this runs, which is until its input closes. So not even SIGKILL leaks a node.
_HOLDER = ("sh", "-c", 'echo "$SLURM_JOB_ID"; read -r line')


def members(lease: Lease) -> list[str]:
    if nodes := _states(lease):
        return list(nodes)
    partitions = ", ".join(dict.fromkeys(ask(["sinfo", "--noheader", "--format=%R"]).split()))
    raise UsageError(f"Slurm has no node in a partition {lease.pool!r}; choose from: {partitions}")


@contextmanager
def held(lease: Lease) -> Iterator[list[str]]:
    """Gives the options that reach the runner on the node."""
    state = _states(lease, f"--nodes={lease.member}").get(lease.member, "unknown")
    if state.startswith(_OUT_OF_SERVICE) or state.endswith("*"):  # A star marks one that does not answer.
        raise EngineFailed(f"Slurm gives the node {lease.member} as {state}")
    with _allocated(lease) as job:
        runner = f"/tmp/pmuvet-linux-{secrets.token_hex(8)}"
        step = ["srun", f"--jobid={job}", "--nodes=1", "--ntasks=1", "--chdir=/", "--quiet"]
        try:
            ask(["sbcast", f"--jobid={job}", "--preserve", str(built_file(LINUX_RUNNER)), runner])
            start = shlex.join([*step, "--whole", "--cpu-bind=none", "--quit-on-interrupt"])
            yield [f"--exec={start} {lease.prefix} {runner}"]
        finally:
            with suppress(EngineFailed):
                ask([*step, "--overlap", "rm", "-f", runner], _CLEANING_SECONDS)


def _states(lease: Lease, *filters: str) -> dict[str, str]:
    listing = ask(["sinfo", "--noheader", "--Node", "--format=%N %T", f"--partition={lease.pool}", *filters])
    return {node: state for node, _, state in (line.partition(" ") for line in listing.splitlines())}


@contextmanager
def _allocated(lease: Lease) -> Iterator[str]:
    """Gives the job's ID."""
    node = f"--partition={lease.pool}", f"--nodelist={lease.member}", "--nodes=1", "--exclusive"
    command = ["salloc", "--job-name=pmuvet", *node, f"--immediate={math.ceil(lease.wait)}", *_HOLDER]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as salloc,
    ):
        assert salloc.stdout
        try:
            job = salloc.stdout.readline().strip()
        except KeyboardInterrupt:
            salloc.terminate()
            raise
        if job:
            yield job
            return
        salloc.wait()
        errors.seek(0)
        said = errors.read()
    if "busy" in said or "queued and waiting" in said:
        raise Busy(f"the node {lease.member} is busy; pmuvet waited {lease.wait:g} seconds")
    raise EngineFailed(last_line(said))
