"""`pmuvet lab`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.cli.options import Expect, Folder, Only, Require, Skip, items
from pmuvet.diff import compare, read_report
from pmuvet.diff.terminal import print_changes
from pmuvet.errors import Status, UsageError
from pmuvet.lab.baseline import Baseline, read_baseline
from pmuvet.lab.children import Child, run_children
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.gather import gather
from pmuvet.lab.labfile import load_lab, select_machines
from pmuvet.lab.summary import print_lab
from pmuvet.plan.checks import check_names, choose_checks, find_ids, load_experiments
from pmuvet.report.expect_file import find_expect_file
from pmuvet.report.files import describe_files, write_reports
from pmuvet.report.folder import locked_folder
from pmuvet.report.warnings import unexpected_passes
from pmuvet.report.widgets import complain, plain
from pmuvet.report.wording import conclusion


def lab(
    labfile: Annotated[Path, typer.Argument(metavar="LABFILE")],
    output: Folder,
    only: Only = None,
    skip: Skip = None,
    machine: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Only these machines.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="At most N machines at a time.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Speak only of changes since this report.")
    ] = None,
    require: Require = None,
    expect: Expect = None,
) -> None:
    """Run a lab's machines at once, into one report."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"bad number {jobs} for --jobs; write 1 or more")
    everyone = load_lab(labfile)
    machines = select_machines(everyone, items(machine))
    if only or skip:
        machines = [
            replace(each, only=tuple(items(only)) or each.only, skip=(*each.skip, *items(skip)))
            for each in machines
        ]
        for experiments, *choice in dict.fromkeys((m.experiments, m.only, m.skip) for m in machines):
            choose_checks(load_experiments(experiments), *choice)
    if names := items(require):
        for experiments in dict.fromkeys(each.experiments for each in machines if not each.log):
            find_ids(names, check_names(load_experiments(experiments)))
        machines = [replace(each, require=(*each.require, *names)) for each in machines]
    if expect is not None:
        known = known_checks(everyone)
        machines = [expecting(each, find_expect_file(expect), known) for each in machines]
    before = read_baseline(baseline, output) if baseline else None
    children = [Child(each, output / each.name) for each in machines]
    with locked_folder(output):
        try:
            run_children(children, jobs or len(children), _announce)
        except KeyboardInterrupt:
            complain("interrupted; reporting on what came")
        runs = [run for child in children for run in gather(child)]
        (before or Baseline()).carry(runs, [each.name for each in everyone], output)
        write_reports(runs, output)
    console = Console()
    status = max(run.status for run in runs)
    if before is None:
        print_lab(console, runs)
    else:
        after = read_report(output)
        changes = compare(before.of(items(machine)), after)
        print_changes(console, changes, {run.origin for run in after})
        for run in runs:
            for warning in unexpected_passes(run):
                console.print(plain(f"{run.name}: {warning.text}", "yellow"), soft_wrap=True)
        dead = [run for run in runs if not run.complete or run.unmet]
        for run in dead:
            if run.complete:
                complain(f"{run.name}: {conclusion(run)}")
            else:
                complain(f"{run.name} is incomplete: {run.boot.problems[-1]}")
        alarms = compare(before.of(items(machine)), after, without_expected=True)
        status = Status.INCOMPLETE if dead else Status.UNEXPLAINED if alarms else Status.EXPLAINED
    console.print(plain(describe_files(output)), soft_wrap=True)
    raise typer.Exit(status)


def _announce(child: Child) -> None:
    for line in f"{child.machine.name} has ended", *child.kept():
        Console(stderr=True).print(plain(line, "dim"), soft_wrap=True)
