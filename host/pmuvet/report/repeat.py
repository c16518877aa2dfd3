"""The command that runs a check again."""

import functools
import shlex

from pmuvet.judge.model import Run
from pmuvet.plan.checks import SHIPPED
from pmuvet.report import machine


@functools.cache
def _shipped() -> set[str]:
    return {path.stem for path in SHIPPED.glob("*.toml")}


def repeat_command(run: Run, check: str | None = None) -> str:
    """A real target is left for the reader to fill in: its command may hold a password."""
    cpu = machine.cpu(run.boot)
    source = machine.source(run.boot)
    target = ["--kvm"] if source == "virtual" else ["--serial", "PORT"]
    if source == "simulated":
        target = run.simulator or ["--sim", str(cpu["name"]), "--smt", str(cpu["smt"])]
    if run.boot.microcode:
        target = [*target, "--microcode", "FILE"]
    choice = (
        []
        if check is None
        else ["--only", check]
        if check in _shipped()
        else ["--experiment", f"{check}.toml"]
    )
    return shlex.join(["pmuvet", "run", *target, *choice, "-o", "again"])
