"""`pmuvet image`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.cli.options import Experiments, Only, Soak, items
from pmuvet.errors import unknown
from pmuvet.image import write_image
from pmuvet.plan.checks import choose_checks, load_experiments, soaked
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.fitting import fit_check
from pmuvet.plan.processors import load_processors
from pmuvet.report.widgets import plain

_ENDS = ("poweroff", "reboot", "wait")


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
    checks = choose_checks(own, items(only))
    plan = compile_plan(soaked(checks, soak), processors, end)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_image(output, plan)
    for check in filter(own.__contains__, checks):
        fits = fit_check(check, processors)
        cpus = (cpu + " (in part)" * bool(fit.refusals) for cpu, fit in fits.items() if fit.groups)
        Console().print(plain(f"{check.id} runs on: {', '.join(cpus)}"))
    Console().print(plain(f"Wrote {output}"), soft_wrap=True)
