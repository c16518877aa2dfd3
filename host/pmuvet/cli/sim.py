"""`pmuvet sim`."""

import os
from typing import Annotated

import typer

from pmuvet.base.errors import complain
from pmuvet.cli import target_options as on
from pmuvet.cli.options import items
from pmuvet.report.words.wording import SOURCES
from pmuvet.run.self_test import check_simulator
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.simulator import simulator_arguments


def sim(
    cpu: Annotated[str, typer.Argument(metavar="CPU", help="A simulated processor: see `list cpus`.")],
    guest: Annotated[list[str], typer.Argument(metavar="-- QEMU-ARGUMENTS", help="What to boot, and how.")],
    smt: on.Smt = None,
    without: on.Without = None,
    inject: on.Inject = None,
    qemu: on.Qemu = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Raise #GP for an event that is not modelled.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Print the instructions of each overflow's handler.")
    ] = False,
    sim_cores: on.SimCores = None,
) -> None:
    """Boot any guest on the simulated PMU."""
    settings = ["unmodelled=warn"] * (not strict) + ["trace=handlers"] * trace
    machine = simulator_arguments(cpu, smt or "on", items(without), items(inject), settings, sim_cores)
    program = find_qemu(qemu)
    check_simulator(cpu, qemu, complain)
    complain(SOURCES["simulated"])
    os.execv(program, [program, *machine, *guest])
