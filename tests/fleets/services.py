"""Starts servers on loopback, and stops them again, from this process or a later one."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

_PROCESSES = "processes.txt"


def free_ports(number):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(number)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def _identity(pid):
    """Its start time tells it from a later process with the same ID. None if it has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return None if state == "Z" else fields[18]
    return None


def start(folder, name, command, env=None):
    with (folder / f"{name}.log").open("ab") as log:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | (env or {}),
            start_new_session=True,
        )
    process.returncode = 0  # It outlives this object.
    with (folder / _PROCESSES).open("a") as file:
        print(process.pid, _identity(process.pid), file=file)


def stop(folder):
    """Last first."""
    file = folder / _PROCESSES
    for pid, identity in reversed(
        [line.split() for line in file.read_text().splitlines()] if file.exists() else []
    ):
        for number, seconds in (signal.SIGTERM, 5), (signal.SIGKILL, 5):
            deadline = time.monotonic() + seconds
            if _identity(pid) == identity:
                os.killpg(int(pid), number)
            while _identity(pid) == identity and time.monotonic() < deadline:
                time.sleep(0.05)
    file.unlink(missing_ok=True)


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} did not happen in {seconds} seconds"
        time.sleep(0.1)
    return result
