"""This machine's own counters, through the Linux runner."""

import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pmuvet.base.errors import UsageError, naming
from pmuvet.base.tools import LINUX_RUNNER, built_file
from pmuvet.targets.link import Connection
from pmuvet.targets.process import process_link


class LocalTarget:
    virtual = False
    listen = 0

    def __init__(self) -> None:
        system, processor = platform.system(), platform.machine()
        if (system, processor) != ("Linux", "x86_64"):
            raise UsageError(f"--local needs Linux on x86-64, and this is {system} on {processor}")
        self._runner = built_file(LINUX_RUNNER)
        if not os.access(self._runner, os.X_OK):
            noexec = os.statvfs(self._runner).f_flag & os.ST_NOEXEC
            remedy = (
                "its file system is mounted noexec; install pmuvet on another"
                if noexec
                else "it is not executable; run chmod +x on it"
            )
            raise UsageError(f"{self._runner} cannot be run: {remedy}")

    @contextmanager
    def start(self, plan: str) -> Iterator[Connection]:
        with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
            path = Path(folder, "plan.txt")
            with naming(path):
                path.write_bytes(plan.encode())
            with process_link([str(self._runner), str(path)]) as link:
                yield Connection(link)
