"""`pmuvet run` and `pmuvet discover`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from pmuvet.base.errors import Status, UsageError, complain, printable
from pmuvet.cli.options import FIRST_SEED, Folder, Seed, Verbose, all_but, takes
from pmuvet.findings.deviations import DISCOVERY
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.plan.checks import check_names
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.target_warnings import vet_target
from pmuvet.programs.pmu import NEEDS_STICK
from pmuvet.programs.rules import check_ids
from pmuvet.report.folder.files import prepare_folder, write_reports
from pmuvet.run.collecting import collected, set_up
from pmuvet.run.discovery import Stopped, discover_programs
from pmuvet.run.microcode_steps import first_changes, lower_revisions
from pmuvet.run.results import report_runs
from pmuvet.run.selection import select
from pmuvet.targets.options import OPTIONS, RunOptions


@takes(OPTIONS)
def run(options: RunOptions, output: Folder, verbose: Verbose = False) -> None:
    """Run the checks on a target, collect its log, and judge it."""
    _run(options, output, verbose)


@takes(all_but("only", "experiment", "event_table"))
def discover(
    options: RunOptions,
    output: Folder,
    programs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10**9, help="Run N generated programs instead."),
    ] = None,
    seed: Seed = None,
    verbose: Verbose = False,
) -> None:
    """Look for faults that no rule was written for: by a wide sweep, or by generated programs."""
    if programs is not None:
        _run_programs(options, programs, FIRST_SEED if seed is None else seed, output, verbose)
    if seed is not None:
        raise UsageError("--seed is for --programs")
    _run(replace(options, only=(DISCOVERY,)), output, verbose)


def _run_programs(options: RunOptions, number: int, seed: int, output: Path, verbose: bool) -> NoReturn:
    if options.runs_linux:
        raise UsageError(NEEDS_STICK)
    for name in options.given().keys() & {"skip", "soak", "require", "cores", "any_plan"}:
        raise UsageError(f"{OPTIONS[name].flag} is not for --programs")
    setup = set_up(options)
    expect_file = None if options.expect is None else find_expect_file(options.expect)
    expected = read_expected(expect_file, {**check_names(()), **check_ids()}) if expect_file else {}
    inputs = [*options.inputs, *filter(None, [expect_file])]
    prepare_folder(output)
    try:
        setup, plan = discover_programs(setup, number, seed)
    except Stopped as reason:
        complain(reason)
        raise typer.Exit(Status.INCOMPLETE) from None
    with collected(setup, plan, output, inputs, expected) as (runs, folder):
        raise typer.Exit(report_runs(runs, folder, inputs, verbose))


def _run(options: RunOptions, output: Path, verbose: bool) -> None:
    setup, chosen, sim = set_up(options), select(options), (options.sim or "").lower()
    expect_file = None if options.expect is None else find_expect_file(options.expect)
    expected = read_expected(expect_file, check_names(chosen.experiments)) if expect_file else {}
    if left_out := [name for name in chosen.required if all(check.id != name for check in chosen.checks)]:
        complain(f"--require names {', '.join(left_out)}, which this run's plan leaves out")
    if any(processor.name == sim for processor in chosen.processors):
        runner = "linux" if options.runs_linux else "firmware"
        for check in chosen.own:
            for warning in vet_target(check, chosen.processors, sim, options.smt_setting != "off", runner):
                complain(warning)
    plan = compile_plan(chosen.checks, chosen.processors, options.ending, setup.settings, sim)
    inputs = [*options.inputs, *filter(None, [expect_file])]
    soak = max(check.soak for check in chosen.checks)
    lower = []
    for name, own in lower_revisions(setup):
        own_plan = compile_plan(chosen.checks, chosen.processors, own.options.ending, own.settings, sim)
        with collected(own, own_plan, output / name, inputs, expected, soak) as (runs, folder):
            write_reports(runs, folder, inputs)
        if not runs[-1].complete:
            complain(f"the run in {folder} is incomplete, so no higher revision was tried")
            raise typer.Exit(Status.INCOMPLETE)
        lower.append(folder)
    with collected(setup, plan, output, inputs, expected, soak) as (runs, folder):
        for each in runs:
            each.required = chosen.required
        status = report_runs(runs, folder, inputs, verbose)
        if lower and runs[-1].complete:
            print("", *map(printable, first_changes([*lower, folder])), sep="\n")
        raise typer.Exit(status)
