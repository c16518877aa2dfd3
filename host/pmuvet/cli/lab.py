"""`pmuvet lab`."""

import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.base.errors import Status, UsageError, complain
from pmuvet.base.option import items
from pmuvet.cli.options import Folder, takes
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.judge.model import Run
from pmuvet.lab.baseline import Baseline, baseline_folder, read_baseline, read_last_runs
from pmuvet.lab.children import Child, run_children
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.gather import gather
from pmuvet.lab.labfile import load_lab, select_machines
from pmuvet.lab.machine_command import Machine
from pmuvet.lab.results_table import print_lab
from pmuvet.report.diff import compare
from pmuvet.report.folder.files import describe_files, write_reports
from pmuvet.report.folder.takeover import locked_folder
from pmuvet.report.terminal.differences import print_changes
from pmuvet.report.words.warnings import unexpected_passes
from pmuvet.report.words.widgets import plain
from pmuvet.report.words.wording import conclusion
from pmuvet.run.selection import select
from pmuvet.targets.options import RunOptions

_JOBS = 32
"""Each takes about 50 MB."""


@takes(("only", "skip", "require", "expect"))
def lab(
    options: RunOptions,
    labfile: Annotated[Path, typer.Argument(metavar="LABFILE")],
    output: Folder,
    machine: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Only these machines.")
    ] = None,
    jobs: Annotated[
        int, typer.Option(metavar="N", help=f"At most N machines at a time; {_JOBS} by default.")
    ] = _JOBS,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Speak only of changes from this folder's accepted runs."),
    ] = None,
) -> None:
    """Run a lab's machines at once, into one report."""
    if jobs < 1:
        raise UsageError(f"bad number {jobs} for --jobs; write 1 or more")
    everyone = load_lab(labfile)
    machines = select_machines(everyone, items(machine))
    if options.only or options.skip or options.require:
        machines = [_with_choice(each, options) for each in machines]
    if options.expect is not None:
        known = known_checks(everyone)
        machines = [expecting(each, find_expect_file(options.expect), known) for each in machines]
    before = read_baseline(baseline, output) if baseline else None
    names = [each.name for each in everyone]
    children = [Child(each, output / each.name) for each in machines]
    console = Console()
    with locked_folder(output):
        if before:  # It may have come from the report, which is about to move aside.
            before.machines = names
            before.save(output)
        try:
            run_children(children, jobs, _announce)
        except KeyboardInterrupt:
            complain("interrupted; reporting on what came")
        runs = [run for child in children for run in gather(child)]
        write_reports(runs, output)
        if baseline and before:
            tonight = read_last_runs(output)
            old, new = before.of(items(machine)), [run.snapshot for run in tonight.values()]
            print_changes(console, compare(old, new), {run.origin for run in new})
            changed = {change.machine for change in compare(old, new, without_expected=True)}
            status = _print_alarms(console, runs, changed)
            lasting = changed - before.add_healthy(tonight) - {run.name for run in runs if not run.complete}
            before.save(output)
            if lasting:
                _print_how_to_accept(console, sorted(lasting), output, baseline)
        else:
            print_lab(console, runs)
            status = max(run.status for run in runs)
            if baseline:
                Baseline(read_last_runs(output), names).save(output)
    console.print(plain(describe_files(output)), soft_wrap=True)
    raise typer.Exit(status)


def _with_choice(machine: Machine, given: RunOptions) -> Machine:
    own = machine.options
    machine = machine.with_options(
        only=given.only or own.only, skip=(*own.skip, *given.skip), require=(*own.require, *given.require)
    )
    # A capture may hold checks that no file here describes.
    select(machine.options.unset("require") if machine.log else machine.options)
    return machine


def _print_alarms(console: Console, runs: Sequence[Run], changed: Collection[str]) -> Status:
    for run in runs:
        for warning in unexpected_passes(run):
            console.print(plain(f"{run.name}: {warning.text}", "yellow"), soft_wrap=True)
    dead = [run for run in runs if not run.complete or run.unmet]
    for run in dead:
        if run.complete:
            complain(f"{run.name}: {conclusion(run)}")
        else:
            complain(f"{run.name} is incomplete: {run.boot.problems[-1].in_full}")
    return Status.INCOMPLETE if dead else Status.UNEXPLAINED if changed else Status.EXPLAINED


def _print_how_to_accept(console: Console, machines: Sequence[str], output: Path, baseline: Path) -> None:
    command = ["pmuvet", "accept", str(output), "--machine", ",".join(machines)]
    folder = baseline_folder(baseline)
    if folder and not folder.samefile(output):
        command += ["--baseline", str(folder)]
    sequel = "" if folder else f", and from then on give --baseline {output}"
    for line in f"These changes fail every run until you accept them{sequel}:", f"  {shlex.join(command)}":
        console.print(plain(line), soft_wrap=True)


def _announce(child: Child) -> None:
    for line in f"{child.machine.name} has ended", *child.kept():
        Console(stderr=True).print(plain(line, "dim"), soft_wrap=True)
