"""The command that runs a check again."""

import functools
import re
import shlex
from dataclasses import replace
from pathlib import Path

from pmuvet.base.fields import format_numbers
from pmuvet.judge.methods.replay import REPLAY
from pmuvet.judge.model import Run
from pmuvet.log.model import Boot
from pmuvet.log.paper import PAPER
from pmuvet.log.program_counts import programs_of
from pmuvet.log.source import hypervisor_of
from pmuvet.plan.checks import SHIPPED, select_checks, shipped_headings
from pmuvet.report.words import machine
from pmuvet.targets.options import OPTIONS, RunOptions


@functools.cache
def _shipped() -> set[str]:
    return {path.stem for path in SHIPPED.glob("*.toml")}


@functools.cache
def _standard() -> set[str]:
    return {check.id for check in select_checks(shipped_headings(), [])}


def target_options(run: Run) -> list[str]:
    """A real target is left for the reader to fill in: its command may hold a password."""
    target = run.target or _target(run.boot)
    if run.boot.microcode:
        target = [*target, *_placeholder("microcode")]
    return target


def repeat_command(run: Run, check: str | None = None) -> str:
    target = target_options(run)
    if cores := _cores(run.boot):
        target = [*target, *OPTIONS["cores"].words([cores])]
    if programs := programs_of(run.boot):
        search = ["--programs", str(programs.asked), "--seed", str(programs.seed)]
        return shlex.join(["pmuvet", "discover", *target, *search, "-o", "again"])
    if run.boot.runner == PAPER:
        target = ["--cpu", run.boot.cores[0].fields.get("name", "CPU") if run.boot.cores else "CPU"]
    if run.surveys:
        kind = run.surveys[0][0].check.kind
        command = {"opcodes": ["survey", "--opcodes"], "measure": ["measure", "-e", "EVENTS", "ASSEMBLY"]}
        replay = ["--replay"] if any(each.check.method == REPLAY for each in run.checks) else []
        return shlex.join(
            ["pmuvet", *command.get(kind, [kind]), *replay, *target, *run.choice, "-o", "again"]
        )
    choice = _choosing([check]) if check else run.choice or _logged_choice(run)
    return shlex.join(["pmuvet", "run", *target, *choice, "-o", "again"])


def _choosing(ids: list[str]) -> list[str]:
    shipped = [name for name in ids if name in _shipped()]
    own = [Path(f"{name}.toml") for name in ids if name not in shipped]
    return RunOptions(only=shipped, experiment=own).repeated("checks")


def _logged_choice(run: Run) -> list[str]:
    """A log that was cut short does not say what else its plan had."""
    checks = [each.check for each in run.checks]
    ids = {check.id for check in checks}
    if ids <= _shipped() and (ids == _standard() or (ids < _standard() and not run.complete)):
        return []
    applying = [check for check in checks if not check.is_foreign] or checks
    return _choosing(list(dict.fromkeys(check.id for check in applying)))


def _cores(boot: Boot) -> str:
    """Those that ran the whole plan, unless they are the first of each kind, which need no naming."""
    whole = [core for core in boot.cores if not all(check.is_on_every_cpu for check in core.checks)]
    numbers = {cpu.core for cpu in boot.cpus if any(cpu.apic_id in core.cpus for core in whole)}
    firsts = {cpu.kind: cpu.core for cpu in reversed(boot.cpus)}
    return "" if numbers == set(firsts.values()) else format_numbers(sorted(numbers))


def _target(boot: Boot) -> list[str]:
    cpu, source, linux = machine.cpu(boot), machine.source(boot), boot.runner == "linux"
    if source == "simulated":
        sim = re.sub("x$", "-server", str(cpu["name"]))  # As skylakex is `--sim skylake-server`.
        options = RunOptions(sim=sim, smt=str(cpu["smt"]), boot="linux" if linux else None)
        if hypervisor := hypervisor_of(boot):
            arguments = [" ".join(hypervisor.arguments)] if hypervisor.arguments else []
            options = replace(options, hypervisor=hypervisor.name, linux_arg=arguments)
        return options.repeated("chip", "runner")
    return _placeholder("local" if linux else "kvm" if source == "virtual" else "serial")


def _placeholder(name: str) -> list[str]:
    """The option, with its value for the reader to fill in if it takes one."""
    return f"{OPTIONS[name].flag} {OPTIONS[name].metavar}".split()
