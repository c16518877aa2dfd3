"""`pmuvet run` and `pmuvet discover`."""

from dataclasses import replace
from pathlib import Path

import typer

from pmuvet.base.errors import complain
from pmuvet.cli.options import Folder, Verbose, all_but, takes
from pmuvet.findings.deviations import DISCOVERY
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.plan.checks import check_names
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.target_warnings import vet_target
from pmuvet.run.collecting import collected, set_up
from pmuvet.run.results import report_runs
from pmuvet.run.selection import select
from pmuvet.targets.options import OPTIONS, RunOptions


@takes(OPTIONS)
def run(options: RunOptions, output: Folder, verbose: Verbose = False) -> None:
    """Run the checks on a target, collect its log, and judge it."""
    _run(options, output, verbose)


@takes(all_but("only", "experiment", "event_table"))
def discover(options: RunOptions, output: Folder, verbose: Verbose = False) -> None:
    """Sweep periods, counters, siblings and lengths with no model, and infer the rule of any fault."""
    _run(replace(options, only=(DISCOVERY,)), output, verbose)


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
    with collected(setup, plan, output, inputs, expected, soak) as (runs, folder):
        for each in runs:
            each.required = chosen.required
        raise typer.Exit(report_runs(runs, folder, inputs, verbose))
