"""What labgrid and Slurm have in common: each lends machines, and is asked through its own commands."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

BUSY, UNAVAILABLE = 75, 69
"""The statuses with which a lease fails: EX_TEMPFAIL and EX_UNAVAILABLE of sysexits.h."""
WAIT_SECONDS = 300
_ANSWER_SECONDS = 60


class Lease(NamedTuple):
    """One machine of an engine, for the length of one command."""

    engine: str
    """`labgrid` or `slurm`."""
    pool: str
    """The tags, or the partition."""
    member: str = ""
    """The place, or the node."""
    wait: float = WAIT_SECONDS
    coordinator: str = ""
    prefix: str = ""


class EngineFailed(Exception):
    status = UNAVAILABLE


class Busy(EngineFailed):
    status = BUSY


def ask(
    command: Sequence[str], seconds: float = _ANSWER_SECONDS, env: Mapping[str, str] | None = None
) -> str:
    """Gives its output."""
    name = os.path.basename(command[0])
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=seconds, env=env
        )
    except FileNotFoundError:
        raise EngineFailed(f"{name} is not installed") from None
    except subprocess.TimeoutExpired:
        raise EngineFailed(f"{name} did not answer in {seconds:g} seconds") from None
    if done.returncode:
        raise EngineFailed(last_line(done.stderr or done.stdout) or f"{name} failed")
    return done.stdout


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
