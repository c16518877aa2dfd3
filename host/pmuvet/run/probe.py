"""Asks a target that is quick to boot what it is, so that a survey's plan holds only its own events."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import parse_fields
from pmuvet.log.model import Core
from pmuvet.log.reader import read_log
from pmuvet.plan.compiler import plan_line, plan_text
from pmuvet.plan.settings import Settings
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.signature import Signature
from pmuvet.run.session import end_before_next_boot, run_session
from pmuvet.targets.choice import make_target, timeouts
from pmuvet.targets.link import Target
from pmuvet.targets.options import OF_THE_RUNNER, RunOptions


def own_processors(options: RunOptions, processors: Sequence[Processor]) -> list[Processor]:
    """All of them for a real machine, and for one that does not answer: its own run then says why."""
    if options.serial or options.exec:
        return list(processors)
    names = {
        core.fields.get("name")
        for core in _cores(options, processors, [plan_line("check", {"id": "none"}, {})])
    }
    return [each for each in processors if each.name in names] or [
        each for each in processors if not each.known
    ]


def find_signature(options: RunOptions, target: Target) -> Signature:
    """By an empty plan."""
    plan = plan_text(
        [], [], end_before_next_boot(target), Settings("auto", baud=options.baud, listen=target.listen)
    )
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        session = run_session(target, plan, Path(folder, "serial.log"), timeouts(options))
        boots = [
            boot for boot in read_log(session.log.read_bytes()) if (boot.id, boot.begin) in session.boots
        ]
    if not boots or not {"family", "model", "stepping"} <= (fields := boots[-1].machine).keys():
        why = session.stopped or "its log does not say"
        raise UsageError(
            f"--microcode needs the chip's signature, which is not known: {why}; give one revision"
        )
    return Signature(fields.get("vendor", ""), *(int(fields[key]) for key in ("family", "model", "stepping")))


def unmodelled(options: RunOptions, processors: Sequence[Processor], lines: Sequence[str]) -> set[int]:
    """The codes of those of the lines' events that a simulated Linux or hypervisor must not be given.

    The simulator refuses what it does not model. The stick sees that, but those hide it and read 0.
    """
    if not (options.sim and (options.boot == "linux" or options.hypervisor)):
        return set()
    events = dict.fromkeys(line for line in lines if line.startswith("event "))
    cores = _cores(
        options, processors, ["check id=probe", "scan kernels=loop ring=3 turns=1 repeats=1", *events]
    )
    scanned = (event.fields for core in cores for check in core.checks for event in check.scans.events)
    return {int(fields["event"], 16) for fields in scanned if fields.get("skip") == "msr"}


def without_events(lines: Sequence[str], codes: Collection[int]) -> list[str]:
    """Also drops the scans that are left with no event."""
    kept: list[str] = []
    scans: list[str] = []
    for before, line in zip(["", *lines], lines, strict=False):
        if line.startswith("scan "):
            scans = [*scans, line] if before.startswith("scan ") else [line]
        elif not line.startswith("event "):
            kept.append(line)
        elif int(parse_fields(line.partition(" -- ")[0])["event"], 16) not in codes:
            kept += [*scans, line]
            scans = []
    return kept


def _cores(options: RunOptions, processors: Sequence[Processor], lines: Sequence[str]) -> list[Core]:
    if not options.local:
        # Of the faults, only this one changes what the simulator models.
        inject = [each for each in options.inject if each.startswith("all-events=")]
        options = replace(options.unset(*OF_THE_RUNNER), boot="bios", inject=inject)
    target = make_target(options)
    plan = plan_text(lines, processors, "poweroff", Settings("auto", listen=target.listen))
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        session = run_session(target, plan, Path(folder, "serial.log"), timeouts(options))
        if session.stopped and "interrupted" in session.stopped:
            raise KeyboardInterrupt
        return [core for boot in read_log(session.log.read_bytes()) for core in boot.cores]
