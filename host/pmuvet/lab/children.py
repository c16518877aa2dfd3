"""Runs machines as child processes, several at a time."""

import json
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pmuvet.lab.engine import BUSY, UNAVAILABLE
from pmuvet.lab.machine_command import EXPECT_FILE, Machine
from pmuvet.log.capture import MACHINE_OUTPUT, NOT_STARTED
from pmuvet.log.model import Problem
from pmuvet.report.folder.earlier import KEPT
from pmuvet.report.folder.files import REPORT

_POLL_SECONDS = 0.05
_PREFIX = "pmuvet: "


@dataclass
class Child:
    machine: Machine
    folder: Path
    process: subprocess.Popen[bytes] | None = None
    earlier_status: int | None = None
    """If its folder has the result of a run that is being resumed. It is then not started."""
    _earlier: dict[Path, tuple[int, int]] = field(default_factory=dict)
    """The stamps of the reports that were there before, which stay until the child replaces them."""
    _printed_before: int = 0
    """Each run adds to the file of its output."""

    def prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._earlier = self._stamps()
        with (self.folder / MACHINE_OUTPUT).open("ab") as output:
            self._printed_before = output.tell()
        if expected := self.machine.expected:
            lines = (f'{json.dumps(check)} = "{verdict}"\n' for check, verdict in expected.items())
            (self.folder / EXPECT_FILE).write_text("".join(lines))

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        reports = (folder / REPORT for folder in (self.folder, self.folder / NOT_STARTED))
        stats = {report.parent: report.stat() for report in reports if report.is_file()}
        return {folder: (stat.st_ino, stat.st_mtime_ns) for folder, stat in stats.items()}

    @property
    def report_folder(self) -> Path | None:
        """Where it wrote its report, if it did."""
        if self.earlier_status is not None:
            return self.folder
        stamps = self._stamps() if self.process else {}
        return next((folder for folder, stamp in stamps.items() if stamp != self._earlier.get(folder)), None)

    def start(self) -> None:
        # In a session of its own it misses the terminal's Ctrl-C, and so is told to stop exactly once.
        with (self.folder / MACHINE_OUTPUT).open("ab") as output:
            self.process = subprocess.Popen(
                self.machine.command(self.folder),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.machine.home,
                start_new_session=True,
            )

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def status(self) -> int | None:
        return self.process.returncode if self.process else self.earlier_status

    def runs(self) -> list[dict[str, Any]]:
        """Those of its report, if it wrote one."""
        if (folder := self.report_folder) is None:
            return []
        try:
            return list(json.loads((folder / REPORT).read_bytes())["runs"])
        except (FileNotFoundError, ValueError):
            return []

    def complaints(self) -> list[str]:
        return [
            line.removeprefix(_PREFIX) for line in self._printed() if line.startswith((_PREFIX, "Error: "))
        ]

    def kept(self) -> list[str]:
        """Where it said that its earlier run is. These lines have paths, so no report may hold them."""
        return [line for line in self._printed() if line.startswith(KEPT)]

    def _printed(self) -> list[str]:
        with (self.folder / MACHINE_OUTPUT).open("rb") as output:
            output.seek(self._printed_before)
            return output.read().decode(errors="replace").splitlines()

    def why_no_report(self) -> Problem:
        if self.process is None:
            return self.machine.obstacle or Problem(None, "interrupted before this machine was started")
        detail = "; ".join(self.complaints()) or f"see {self.folder / MACHINE_OUTPUT}"
        if (lease := self.machine.lease) and self.status in (BUSY, UNAVAILABLE):
            text = (
                "the machine was busy"
                if self.status == BUSY
                else f"{lease.engine} could not give the machine"
            )
            return Problem(None, text, detail)
        return Problem(None, f"pmuvet ended with status {self.status} and no report", detail)


def run_children(children: Sequence[Child], jobs: int, ended: Callable[[Child], None] | None = None) -> None:
    """Ctrl-C is raised again once each child has stopped its machine and written its report."""
    for child in children:
        child.prepare()
    waiting = deque(each for each in children if each.earlier_status is None and not each.machine.obstacle)
    running: list[Child] = []
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                running.append(waiting.popleft())
                running[-1].start()
            time.sleep(_POLL_SECONDS)
            for child in [child for child in running if not child.is_running]:
                running.remove(child)
                if ended:
                    ended(child)
    finally:
        processes = [child.process for child in running if child.process]
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait()
