"""`pmuvet run`."""

from typing import Annotated

import typer
from rich.console import Console

from pmuvet.cli.options import Experiments, Folder, Only, Soak, items
from pmuvet.cli.report import finish, judge_logs
from pmuvet.plan.checks import choose_checks, load_experiments, soaked
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.processors import load_processors
from pmuvet.plan.target import vet_target
from pmuvet.report.files import CAPTURE, prepare_folder
from pmuvet.report.progress import progress_bar
from pmuvet.report.widgets import complain
from pmuvet.targets.collect import Patience, collect
from pmuvet.targets.link import Target
from pmuvet.targets.qemu import QemuTarget
from pmuvet.targets.simulator import simulator_arguments


def run(
    sim: Annotated[str, typer.Option(metavar="CPU", help="The simulated processor: see `list cpus`.")],
    output: Folder,
    smt: Annotated[str, typer.Option(metavar="on|off", help="The firmware's SMT setting.")] = "on",
    without: Annotated[list[str] | None, typer.Option(metavar="ID,...|all", help="Mend errata.")] = None,
    inject: Annotated[
        list[str] | None, typer.Option(metavar="NAME=N", help="Add a fault: see `list faults`. May repeat.")
    ] = None,
    only: Only = None,
    experiment: Experiments = None,
    soak: Soak = None,
) -> None:
    """Boot the stick, collect its log, and judge it."""
    target: Target = QemuTarget(simulator_arguments(sim, smt, items(without), items(inject)))
    own, processors = load_experiments(experiment or []), load_processors()
    checks = choose_checks(own, items(only))
    if any(processor.name == sim.lower() for processor in processors):
        for check in filter(own.__contains__, checks):
            for warning in vet_target(check, processors, sim.lower(), smt == "on"):
                complain(warning)
    checks = soaked(checks, soak)
    plan = compile_plan(checks, processors)
    prepare_folder(output)
    log = output / CAPTURE
    with target.start(plan) as link, log.open("wb") as capture, progress_bar(Console(stderr=True)) as follow:
        stopped = collect(
            link, capture, follow, Patience(next=Patience.next + max(check.soak for check in checks))
        )
    if stopped:
        complain(stopped)
    finish(judge_logs([log]), output)
