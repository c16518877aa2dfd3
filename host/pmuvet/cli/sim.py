"""`pmuvet sim`."""

import os
from typing import Annotated

import typer

from pmuvet.base.errors import complain
from pmuvet.cli.options import takes
from pmuvet.report.words.wording import SOURCES
from pmuvet.run.self_test import check_simulator
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.options import RunOptions
from pmuvet.targets.simulator import simulator_arguments


@takes(("smt", "without", "inject", "qemu", "sim_cores"))
def sim(
    options: RunOptions,
    cpu: Annotated[str, typer.Argument(metavar="CPU", help="A simulated processor: see `list cpus`.")],
    guest: Annotated[list[str], typer.Argument(metavar="-- QEMU-ARGUMENTS", help="What to boot, and how.")],
    strict: Annotated[
        bool, typer.Option("--strict", help="Raise #GP for an event that is not modelled.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Print the instructions of each overflow's handler.")
    ] = False,
) -> None:
    """Boot any guest on the simulated PMU."""
    settings = [] if strict else ["unmodelled=warn"]
    if trace:
        settings.append("trace=handlers")
    machine = simulator_arguments(
        cpu, options.smt_setting, options.without, options.inject, settings, options.sim_cores
    )
    program = find_qemu(options.qemu)
    check_simulator(cpu, options.qemu, complain)
    complain(SOURCES["simulated"])
    os.execv(program, [program, *machine, *guest])
