"""`pmuvet lab`."""

import functools
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from pmuvet.base.errors import Status, UsageError, complain
from pmuvet.base.option import items
from pmuvet.cli.options import Folder, takes
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.lab.baseline import Baseline, baseline_folder, read_baseline, read_last_runs
from pmuvet.lab.children import Child, run_children
from pmuvet.lab.ended import has_result, note_ended, start_afresh, take_ended
from pmuvet.lab.engine import Lease
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.gather import source_of
from pmuvet.lab.labfile import load_lab, select_machines
from pmuvet.lab.machine_command import Machine
from pmuvet.lab.pools import machines_of
from pmuvet.lab.results_table import LabNotes, lab_notes, print_lab
from pmuvet.report.diff import compare
from pmuvet.report.folder.files import describe_files, write_parts
from pmuvet.report.folder.takeover import locked_folder
from pmuvet.report.terminal.differences import print_changes
from pmuvet.report.words.fleet import Outline
from pmuvet.report.words.widgets import plain
from pmuvet.report.words.wording import plural
from pmuvet.run.fleet_report import judge_fleet
from pmuvet.run.selection import select
from pmuvet.targets.options import RunOptions

_PARSER_ERROR: Any = typer.BadParameter.__base__
"""Click's UsageError, which Typer does not export."""
_JOBS = 32
"""Each takes about 50 MB."""


@takes(("only", "skip", "require", "expect"))
def lab(
    options: RunOptions,
    context: typer.Context,
    output: Folder,
    labfile: Annotated[Path | None, typer.Argument(metavar="LABFILE")] = None,
    slurm: Annotated[
        str | None,
        typer.Option(metavar="PARTITION", help="Run on each node of this partition, with no lab file."),
    ] = None,
    machine: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Only these machines.")
    ] = None,
    jobs: Annotated[
        int, typer.Option(metavar="N", help=f"At most N machines at a time; {_JOBS} by default.")
    ] = _JOBS,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results that DIR has, and run only the other machines.")
    ] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Report only what has changed from this folder's accepted runs."),
    ] = None,
) -> None:
    """Run a lab's machines, labgrid's places or Slurm's nodes, into one report."""
    if jobs < 1:
        raise UsageError(f"bad number {jobs} for --jobs; write 1 or more")
    everyone = _machines(labfile, slurm, context)
    machines = select_machines(everyone, items(machine))
    if options.only or options.skip or options.require:
        choose = functools.cache(functools.partial(_with_choice, options))
        machines = [
            replace(each, options=choose(each.options, bool(each.log))) if each.runs_checks else each
            for each in machines
        ]
    if options.expect is not None:
        machines = expecting(machines, find_expect_file(options.expect), known_checks(everyone))
    before = read_baseline(baseline, output) if baseline else None
    names = [each.name for each in everyone]
    children = [Child(each, output / each.name) for each in machines]
    console = Console()
    with locked_folder(output):
        if resume:
            take_ended(output, children)
        else:
            start_afresh(output)
        if before:  # It may have come from the report, which is about to move aside.
            before.machines = names
            before.save(output)
        try:
            run_children(children, jobs, functools.partial(_announce, output))
        except KeyboardInterrupt:
            complain("interrupted; reporting on what came")
        fleet = judge_fleet(list(map(source_of, children)), output, lab_notes)
        write_parts([each.parts for each in fleet], output)
        runs = [each.parts.outline for each in fleet]
        notes = {each.parts.outline.anchor: each.note for each in fleet}
        if baseline and before:
            tonight = read_last_runs(output)
            old, new = before.of(items(machine)), [run.snapshot for run in tonight.values()]
            print_changes(console, compare(old, new), {run.origin for run in new})
            changed = {change.machine for change in compare(old, new, without_expected=True)}
            status = _print_alarms(console, runs, notes, changed)
            lasting = changed - before.add_healthy(tonight) - {run.name for run in runs if run.problem}
            before.save(output)
            if lasting:
                _print_how_to_accept(console, sorted(lasting), output, baseline)
        else:
            print_lab(console, runs, notes)
            status = max(run.status for run in runs)
            if baseline:
                Baseline(read_last_runs(output), names).save(output)
    if 0 < (left := sum(not has_result(child) for child in children)) < len(children):
        console.print(plain(f"To run only the {plural(left, 'machine')} with no result, add --resume."))
    console.print(plain(describe_files(output)), soft_wrap=True)
    raise typer.Exit(status)


def _machines(labfile: Path | None, partition: str | None, context: typer.Context) -> list[Machine]:
    if labfile and partition is None:
        return load_lab(labfile, functools.partial(_parse_command, context))
    if labfile or not partition:
        raise UsageError("give either a lab file or --slurm PARTITION")
    return machines_of(Machine("slurm", RunOptions(exec="slurm"), lease=Lease("slurm", partition)))


def _parse_command(context: typer.Context, machine: Machine) -> None:
    """By the command's own parser, which runs nothing."""
    name, *words = machine.words
    commands: Any = context.find_root().command
    arguments = [*words, *machine.options.arguments(), "--output=."]
    try:
        commands.get_command(context, name).make_context(name, arguments, help_option_names=[])
    except _PARSER_ERROR as error:
        raise UsageError(error.format_message()) from None


def _with_choice(given: RunOptions, own: RunOptions, is_log: bool) -> RunOptions:
    chosen = replace(
        own,
        only=given.only or own.only,
        skip=(*own.skip, *given.skip),
        require=(*own.require, *given.require),
    )
    # A capture may hold checks that no file here describes.
    select(chosen.unset("require") if is_log else chosen)
    return chosen


def _print_alarms(
    console: Console, runs: Sequence[Outline], notes: Mapping[str, LabNotes], changed: Collection[str]
) -> Status:
    for run in runs:
        for text in notes[run.anchor].unexpected_passes:
            console.print(plain(f"{run.name}: {text}", "yellow"), soft_wrap=True)
    failures = [run.name + failure for run in runs if (failure := notes[run.anchor].failure)]
    for text in failures:
        complain(text)
    return Status.INCOMPLETE if failures else Status.UNEXPLAINED if changed else Status.EXPLAINED


def _print_how_to_accept(console: Console, machines: Sequence[str], output: Path, baseline: Path) -> None:
    command = ["pmuvet", "accept", str(output), "--machine", ",".join(machines)]
    folder = baseline_folder(baseline)
    if folder and not folder.samefile(output):
        command += ["--baseline", str(folder)]
    sequel = "" if folder else f", and from then on give --baseline {output}"
    for line in f"These changes fail every run until you accept them{sequel}:", f"  {shlex.join(command)}":
        console.print(plain(line), soft_wrap=True)


def _announce(output: Path, child: Child) -> None:
    note_ended(output, child)
    for line in f"{child.machine.name} has ended", *child.kept():
        Console(stderr=True).print(plain(line, "dim"), soft_wrap=True)
