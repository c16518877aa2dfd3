"""`pmuvet accept`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.base.errors import UsageError, complain, unknown
from pmuvet.base.option import items
from pmuvet.lab.baseline import Baseline, MachineRun, read_baseline, read_last_runs
from pmuvet.report.diff import compare
from pmuvet.report.folder.files import REPORT
from pmuvet.report.folder.takeover import locked_folder
from pmuvet.report.terminal.differences import print_changes
from pmuvet.report.words.widgets import plain


def accept(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The lab's output folder.")],
    machine: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Only these machines.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Update this folder's baseline too.")
    ] = None,
) -> None:
    """Make a lab's latest runs its baseline, so that their changes stop failing it."""
    directories = [folder, *filter(None, [baseline])]
    for directory in directories:
        if not directory.is_dir():
            raise UsageError(f"{directory} is not a folder; give the one that holds the lab's {REPORT}")
    with ExitStack() as locks:
        directories = [folder] if folder.samefile(directories[-1]) else directories
        for directory in directories:
            locks.enter_context(locked_folder(directory))
        last = read_last_runs(folder)
        baselines = [read_baseline(directory) or Baseline() for directory in directories]
        names = _choose(baselines[0], last, items(machine), folder)
        accepted = {name: last[name] for name in names if name in last}
        after = [run.snapshot for run in accepted.values()]
        before = baselines[-1].of(names)
        for directory, each in zip(directories, baselines, strict=True):
            each.runs = {name: run for name, run in each.runs.items() if name in last or name not in names}
            each.runs |= accepted
            each.machines += [name for name in accepted if name not in each.machines]
            each.save(directory)
    console = Console()
    print_changes(console, compare(before, after), {run.origin for run in (*before, *after)})
    console.print(plain(f"Accepted: {', '.join(names)}"), soft_wrap=True)


def _choose(baseline: Baseline, last: dict[str, MachineRun], asked: list[str], folder: Path) -> list[str]:
    """Machines whose last run is complete, and those that have left the lab file."""
    left = [name for name in baseline.runs if name not in baseline.machines and name not in last]
    ready = [*(name for name, run in last.items() if not run.snapshot.problems), *left]
    known = list(dict.fromkeys([*last, *baseline.runs, *baseline.machines]))
    for name in asked:
        if name not in known:
            raise unknown("machine", name, known)
        if name not in ready:
            raise UsageError(f"{name} has no complete run in {folder / REPORT}; run it again first")
    if asked:
        return list(dict.fromkeys(asked))
    if not ready:
        raise UsageError(f"no machine has a complete run in {folder / REPORT}; run the lab again first")
    for name in known:
        if name not in ready:
            complain(f"{name} keeps its baseline: it has no complete run in {folder / REPORT}")
    return ready
