"""Boots Linux with the runner, as `--boot linux` does, and has the simulator total its instructions."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pmuvet.image.initramfs import write_initramfs
from pmuvet.plan.checks import choose_checks
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors
from pmuvet.targets.guest import PLUGIN_SETTING, GuestTarget
from pmuvet.targets.simulator import simulator_arguments

MOST_INSTRUCTIONS = 5 * 10**9
"""For the standard plan, with Linux's boot and the busy process."""


@dataclass
class Booted:
    log: Path
    instructions: int


def plan_of(*only, chip=None):
    return compile_plan(choose_checks([], only), load_processors(), chip=chip)


def boot_runner(folder, cpu, plan, settings=None):
    """The processor is mended."""
    machine = simulator_arguments(cpu, "on", ["all"], [], [PLUGIN_SETTING, "trace=total"])
    write_initramfs(folder / "initramfs", plan)
    command = GuestTarget(machine, settings=settings).command(folder / "initramfs")
    done = subprocess.run(command, capture_output=True, input=b"", timeout=600)
    assert done.returncode == 0, done.stderr
    (folder / "serial.log").write_bytes(done.stdout)
    return Booted(folder / "serial.log", int(re.search(rb"pmusim: total: (\d+)", done.stderr)[1]))
