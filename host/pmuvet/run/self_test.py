"""Makes the simulator prove itself on a version of QEMU that its tests have not met."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.judge.model import Verdict
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import choose_checks
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.settings import Settings
from pmuvet.processors.catalogue import load_processors
from pmuvet.run.session import run_session
from pmuvet.targets.collect import Timeouts
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.qemu import QemuTarget
from pmuvet.targets.simulator import NO_PMU, simulator_arguments

TESTED_VERSIONS = ("7.2", "10.0")
_KNOWN_LOOPS = ("exact-count", "overflow-period")
_TIMEOUTS = Timeouts(first=60, next=30)


def check_simulator(cpu: str, qemu: Path | None, warn: Callable[[str], None]) -> None:
    """Raises UsageError unless a simulated chip with no flaw counts and samples known loops exactly."""
    version = None if cpu.lower() == NO_PMU else _version(find_qemu(qemu))
    if version is None or version in TESTED_VERSIONS:
        return
    untested = f"the simulator is tested with QEMU {' and '.join(TESTED_VERSIONS)}, not {version}"
    if failure := _failure(qemu):
        raise UsageError(f"{untested}, and fails on this one: {failure}; give another with --qemu")
    warn(f"{untested}; on this one it has just counted and sampled known loops exactly")


def _version(program: str) -> str | None:
    """None for a program that is no working QEMU, whose own start then says why."""
    try:
        done = subprocess.run([program, "-version"], capture_output=True, stdin=subprocess.DEVNULL, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"QEMU emulator version (\d+\.\d+)", done.stdout)
    return found[1].decode() if found else None


def _failure(qemu: Path | None) -> str | None:
    target = QemuTarget(simulator_arguments("broadwell", "on", ["all"], []), "bios", qemu)
    plan = compile_plan(choose_checks([], _KNOWN_LOOPS), load_processors(), "poweroff", Settings("auto"))
    details: list[str] = []
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        session = run_session(target, plan, Path(folder, "serial.log"), _TIMEOUTS, warn=details.append)
        if session.stopped:
            return "; ".join([session.stopped, *details])
        runs = [judge(boot, str(session.log)) for boot in read_log(session.log.read_bytes())]
    held = {each.check.id for run in runs for each in run.checks if each.decision.verdict == Verdict.HOLDS}
    return next(
        (f"{name} does not hold on a chip with no flaw" for name in _KNOWN_LOOPS if name not in held), None
    )
