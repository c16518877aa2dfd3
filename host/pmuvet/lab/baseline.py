"""What a lab's night is compared with: for each machine, the run that was last accepted."""

import filecmp
import json
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pmuvet.base.errors import Status, UsageError, writing
from pmuvet.report.diff.snapshot import Json, Snapshot, read_document
from pmuvet.report.folder.earlier import copy_aside
from pmuvet.report.folder.files import REPORT, draft_folder
from pmuvet.report.folder.parts import PackedText
from pmuvet.report.forms.json_report import FORMAT

BASELINE = "baseline.json"
"""In a report's format. If it has no `machines`, report.json supplies the runs that it lacks."""


class MachineRun(NamedTuple):
    json: PackedText
    status: int
    snapshot: Snapshot

    @property
    def is_whole(self) -> bool:
        return bool(self.snapshot.checks) and not self.snapshot.problems


@dataclass
class Baseline:
    runs: dict[str, MachineRun] = field(default_factory=dict)
    """By the machine's name."""
    machines: list[str] = field(default_factory=list)
    """Those of the lab file, on the last night."""

    def of(self, machines: Collection[str]) -> list[Snapshot]:
        """Of all machines, if none is named."""
        return [run.snapshot for name, run in self.runs.items() if not machines or name in machines]

    def add_healthy(self, runs: dict[str, MachineRun]) -> set[str]:
        """A machine's first whole run needs no accepting if nothing is wrong with it. Returns their names."""
        first = {
            name: run
            for name, run in runs.items()
            if run.is_whole and run.status == Status.EXPLAINED
            if name not in self.runs or not self.runs[name].is_whole
        }
        self.runs |= first
        return set(first)

    def save(self, folder: Path) -> None:
        path = folder / BASELINE
        with draft_folder(folder) as draft, writing(path):
            with (draft / BASELINE).open("w", encoding="utf-8") as file:
                file.write(f'{{"format": {FORMAT}, "machines": {json.dumps(self.machines)}, "runs": [')
                for index, run in enumerate(self.runs.values()):
                    file.writelines([", " if index else "", *run.json])
                file.write("]}\n")
                file.flush()
                os.fsync(file)
            if path.is_file() and filecmp.cmp(path, draft / BASELINE, shallow=False):
                return
            if path.exists():
                copy_aside(path)
            (draft / BASELINE).replace(path)


def baseline_folder(path: Path) -> Path | None:
    """None for a report's JSON file that has been given another name."""
    if not path.is_file():
        return path
    return path.parent if path.name == REPORT else None


def read_baseline(path: Path, output: Path | None = None) -> Baseline | None:
    """None on the first night in a folder that is its own baseline."""
    folder = baseline_folder(path)
    report = folder / REPORT if folder and folder.is_dir() else path
    runs: list[MachineRun] = []
    if folder and (folder / BASELINE).exists():
        document, runs = _read(folder / BASELINE)
        if isinstance(document.get("machines"), list):
            return Baseline(_by_name(runs), document["machines"])
    if report.exists() or output is None or path.resolve() != output.resolve():
        runs += _read(report)[1]
    if not runs:
        return None
    chosen = _by_name(runs) | _by_name([run for run in runs if run.is_whole])
    return Baseline(chosen, list(chosen))


def read_last_runs(folder: Path) -> dict[str, MachineRun]:
    """Of the folder's report, by the machine's name."""
    return _by_name(_read(folder / REPORT)[1])


def _by_name(runs: Sequence[MachineRun]) -> dict[str, MachineRun]:
    return {run.snapshot.label: run for run in runs}


def _read(file: Path) -> tuple[Json, list[MachineRun]]:
    document, runs = read_document(
        file, lambda run, snapshot: MachineRun(PackedText([json.dumps(run)]), run["status"], snapshot)
    )
    if not all(run.snapshot.name for run in runs):
        raise UsageError(f"{file} is not a lab's report: its runs have no names")
    return document, runs
