"""The commands that make a stick, boot it and judge its log."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console

from pmuvet.errors import unknown
from pmuvet.image import write_image
from pmuvet.judge.model import Run
from pmuvet.judge.run import judge
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import choose_checks, load_experiments, soaked
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.fitting import fit_check
from pmuvet.plan.processors import load_processors
from pmuvet.plan.target import vet_target
from pmuvet.report.files import CAPTURE, WRITERS, prepare_folder, write_reports
from pmuvet.report.progress import progress_bar
from pmuvet.report.terminal import print_run
from pmuvet.report.widgets import complain, plain
from pmuvet.targets.collect import Patience, collect
from pmuvet.targets.link import Target
from pmuvet.targets.qemu import QemuTarget
from pmuvet.targets.simulator import simulator_arguments

_ENDS = ("poweroff", "reboot", "wait")

Only = Annotated[list[str] | None, typer.Option(metavar="ID,...", help="Only these checks.")]
Experiments = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Run your own TOML file instead. May repeat.")
]
Soak = Annotated[str | None, typer.Option(metavar="TIME", help="Repeat each check for 90s, 10m, 8h, ...")]
Folder = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for the report.")]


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
    target: Target = QemuTarget(simulator_arguments(sim, smt, _items(without), _items(inject)))
    own, processors = load_experiments(experiment or []), load_processors()
    checks = choose_checks(own, _items(only))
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
    _finish(_judge_logs([log]), output)


def image(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The image to write.")],
    only: Only = None,
    experiment: Experiments = None,
    end: Annotated[str, typer.Option(metavar="|".join(_ENDS), help="What follows the run.")] = "poweroff",
    soak: Soak = None,
) -> None:
    """Write the USB image."""
    if end not in _ENDS:
        raise unknown("ending", end, _ENDS)
    own, processors = load_experiments(experiment or []), load_processors()
    checks = choose_checks(own, _items(only))
    plan = compile_plan(soaked(checks, soak), processors, end)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_image(output, plan)
    for check in filter(own.__contains__, checks):
        fits = fit_check(check, processors)
        cpus = (cpu + " (in part)" * bool(fit.refusals) for cpu, fit in fits.items() if fit.groups)
        Console().print(plain(f"{check.id} runs on: {', '.join(cpus)}"))
    Console().print(plain(f"Wrote {output}"), soft_wrap=True)


def report(logs: Annotated[list[Path], typer.Argument(metavar="LOG...")], output: Folder) -> None:
    """Judge captured logs."""
    runs = _judge_logs(logs)
    prepare_folder(output)
    _finish(runs, output)


def _items(options: Sequence[str] | None) -> list[str]:
    return [item.strip() for option in options or () for item in option.split(",")]


def _judge_logs(logs: Sequence[Path]) -> list[Run]:
    return [judge(boot, str(log)) for log in logs for boot in read_log(log.read_bytes())]


def _finish(runs: Sequence[Run], folder: Path) -> NoReturn:
    write_reports(runs, folder)
    console = Console()
    for number, judged in enumerate(runs, 1):
        if len(runs) > 1:
            console.rule(plain(f"Run {number} of {len(runs)}: {judged.log}"))
        print_run(console, judged)
    console.print(plain(f"Report: {', '.join(str(folder / name) for name in WRITERS)}"), soft_wrap=True)
    raise typer.Exit(max(judged.status for judged in runs))
