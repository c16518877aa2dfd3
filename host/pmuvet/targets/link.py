"""The interface between a target and the collector, and its implementation for a child process."""

import os
import select
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Protocol

_CHUNK = 1 << 16
_EXIT_SECONDS = 5


class LinkClosed(Exception):
    """Nothing more will come. The message says why."""


class Link(Protocol):
    def read(self, timeout: float) -> bytes:
        """What has arrived, or nothing once the timeout has passed. Raises LinkClosed."""


class Target(Protocol):
    def start(self, plan: str) -> AbstractContextManager[Link]:
        """Boots the machine, and stops it on leaving the context."""


class ProcessLink:
    def __init__(self, process: subprocess.Popen[bytes], errors: IO[bytes], name: str) -> None:
        assert process.stdout is not None
        self._process = process
        self._output = process.stdout.fileno()
        self._errors = errors
        self._name = name

    def read(self, timeout: float) -> bytes:
        if not select.select([self._output], [], [], timeout)[0]:
            return b""
        if data := os.read(self._output, _CHUNK):
            return data
        try:
            reason = f"{self._name} exited with status {self._process.wait(_EXIT_SECONDS)}"
        except subprocess.TimeoutExpired:
            reason = f"{self._name} closed its output"
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").splitlines()
        raise LinkClosed(
            ": ".join([reason, *[line for line in lines if line and "warning:" not in line][-2:]])
        )


@contextmanager
def process_link(command: Sequence[str]) -> Iterator[ProcessLink]:
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            yield ProcessLink(process, errors, os.path.basename(command[0]))
        finally:
            process.kill()
