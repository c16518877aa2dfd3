"""A child process as a link."""

import os
import select
import signal
import subprocess
import tempfile
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from pmuvet.targets.link import LinkClosed

_CHUNK = 1 << 16
_EXIT_SECONDS = 2
_WRITE_SECONDS = 1
_POLL_SECONDS = 0.01
_AS_A_PARENT = (signal.SIGTERM,)
AS_A_USER = (signal.SIGINT, signal.SIGTERM)
"""Ctrl-C comes first. Only on that does ipmitool close its session with the BMC, which frees serial-over-LAN
for the next run (lib/ipmi_main.c, ipmi_catch_sigint)."""


class ProcessLink:
    def __init__(self, process: subprocess.Popen[bytes], terminal: int, errors: IO[bytes], name: str) -> None:
        self._process = process
        self._terminal = terminal
        self._errors = errors
        self._name = name
        self._errors_read = 0

    def read(self, timeout: float) -> bytes:
        try:
            if not select.select([self._terminal], [], [], timeout)[0]:
                return b""
            if data := os.read(self._terminal, _CHUNK):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass  # A pty reports its end as EIO.
        try:
            reason = f"{self._name} exited with status {self._process.wait(_EXIT_SECONDS)}"
        except subprocess.TimeoutExpired:
            reason = f"{self._name} closed its output"
        raise LinkClosed(reason, last_words(self._name, self._errors))

    def write(self, data: bytes) -> None:
        with suppress(OSError):
            while data and select.select([], [self._terminal], [], _WRITE_SECONDS)[1]:
                data = data[os.write(self._terminal, data) :]

    def new_errors(self) -> list[str]:
        """The whole lines of standard error since the last call."""
        text = os.pread(self._errors.fileno(), _CHUNK, self._errors_read)
        text = text[: text.rfind(b"\n") + 1]
        self._errors_read += len(text)
        return [line for line in text.decode(errors="replace").splitlines() if line.strip()]


def last_words(name: str, errors: IO[bytes]) -> str:
    errors.seek(0)
    lines = [line for line in errors.read().decode(errors="replace").splitlines() if line]
    last = [line for line in lines if "warning:" not in line][-2:]
    return ": ".join([f"{name} said", *last]) if last else ""


def end_group(
    process: subprocess.Popen[bytes], signals: Sequence[int], wait: Callable[[float], object] = time.sleep
) -> None:
    """Asks with each signal in turn, and then kills."""
    with suppress(ProcessLookupError, PermissionError, KeyboardInterrupt):
        for number in signals:
            deadline = time.monotonic() + _EXIT_SECONDS
            os.killpg(process.pid, number)
            # A shell ends at once, and its children may not have.
            while time.monotonic() < deadline:
                process.poll()
                os.killpg(process.pid, 0)
                wait(_POLL_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.wait(_EXIT_SECONDS)


@contextmanager
def process_link(
    command: Sequence[str], name: str = "", keep: Sequence[int] = (), signals: Sequence[int] = _AS_A_PARENT
) -> Iterator[ProcessLink]:
    """Runs the command on a raw pty, until `signals` end it. It inherits the descriptors in `keep`."""
    with ExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile())
        ours, theirs = os.openpty()
        stack.callback(os.close, ours)
        try:
            tty.setraw(theirs)
            os.set_blocking(ours, False)
            process = subprocess.Popen(
                command, stdin=theirs, stdout=theirs, stderr=errors, start_new_session=True, pass_fds=keep
            )
        finally:
            os.close(theirs)

        def drain(seconds: float) -> None:
            """A command that prints as it ends must not wait for a reader."""
            with suppress(OSError):
                os.read(ours, _CHUNK)
            time.sleep(seconds)

        stack.callback(end_group, process, signals, drain)
        yield ProcessLink(process, ours, errors, name or os.path.basename(command[0]))
