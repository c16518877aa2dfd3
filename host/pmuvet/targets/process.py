"""A child process as a link."""

import os
import select
import signal
import subprocess
import tempfile
import time
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from pmuvet.targets.link import LinkClosed

_CHUNK = 1 << 16
_EXIT_SECONDS = 2
_WRITE_SECONDS = 1
_POLL_SECONDS = 0.01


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
        raise LinkClosed(with_last_words(reason, self._errors))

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


def with_last_words(reason: str, errors: IO[bytes]) -> str:
    errors.seek(0)
    lines = errors.read().decode(errors="replace").splitlines()
    return ": ".join([reason, *[line for line in lines if line and "warning:" not in line][-2:]])


def end_group(process: subprocess.Popen[bytes]) -> None:
    """Asks first, so that a client can close its session with the BMC."""
    deadline = time.monotonic() + _EXIT_SECONDS
    with suppress(ProcessLookupError, PermissionError, KeyboardInterrupt):
        os.killpg(process.pid, signal.SIGTERM)
        # A shell ends at once, and its children may not have.
        while time.monotonic() < deadline:
            process.poll()
            os.killpg(process.pid, 0)
            time.sleep(_POLL_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.wait(_EXIT_SECONDS)


@contextmanager
def process_link(command: Sequence[str], name: str = "", keep: Sequence[int] = ()) -> Iterator[ProcessLink]:
    """Runs the command on a raw pty. It inherits the descriptors in `keep`."""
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
        stack.callback(end_group, process)
        yield ProcessLink(process, ours, errors, name or os.path.basename(command[0]))
