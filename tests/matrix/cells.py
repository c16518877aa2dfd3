"""A command on a simulated processor under a runner: its arguments, and what came of running it."""

import json
import os
import random
import shutil
import subprocess
from dataclasses import dataclass
from typing import NamedTuple

from command import COMMAND

from pmuvet.events.names import matching_names
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import find_processor
from pmuvet.targets.simulator import NO_PMU, load_catalogue, with_svm

ERRATA = {cpu.name: [each.id for each in cpu.errata] for cpu in load_catalogue().cpus if cpu.name != NO_PMU}
CPUS = list(ERRATA)
AMD = with_svm()
COMMANDS = {
    "run": ["run"],
    "survey": ["survey"],
    "opcodes": ["survey", "--opcodes"],
    "measure": ["measure"],
    "replay": ["survey", "--replay"],
}
RUNNERS = {
    "stick": ["--boot=bios"],
    "uefi": ["--boot=uefi"],
    "linux": ["--boot=linux"],
    "kvm": ["--hypervisor=kvm", "--expect=kvm"],
}
# It needs the set-up's registers, and stores through the pointers.
SNIPPET = "mov ecx, eax; add ecx, r8d; .l: mov [rdi], rdx; mov rbx, [rsi - 8]; dec ecx; jnz .l"
SET_UP = "mov eax, 2; mov r8d, 1"
SNIPPET_COUNTS = {"instructions": 14, "branches": 3}


def processor_of(cpu):
    """Of a hybrid chip, its big core."""
    names = {"broadwell-server": "broadwellx", "skylake-server": "skylakex", "rome": "zen2", "genoa": "zen4"}
    return find_processor(names.get(cpu, cpu))


def obstacle(cpu, runner, command):
    if command == "replay" and "conditional" not in generic_events(processor_of(cpu)):
        return "replay needs a count of conditional branches"
    if runner == "kvm" and cpu not in AMD:
        return "QEMU emulates no VMX"
    if runner == "linux" and processor_of(cpu).driver == "netburst":
        return "the Linux runner has no NetBurst driver"
    return None


def some_events(cpu, number, chance):
    """Names of the maker's list, none of which is part of another."""
    processor = processor_of(cpu)
    names = matching_names(processor, [])
    chance.shuffle(names)
    single = (name for name in names if len(matching_names(processor, [name])) == 1)
    return [name for name, _ in zip(single, range(number), strict=False)]


class Result(NamedTuple):
    status: int
    report: dict | None
    """The run in report.json."""
    seconds: float
    """Of processor time."""


def run_pmuvet(arguments, folder):
    """The folder is emptied first, and also gets what the command printed."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # On a crowded machine a batch of events can take minutes.
    command = [COMMAND, *arguments, "--no-narrow", "--trial-timeout=900", "-o", folder]
    with (folder / "terminal.txt").open("wb") as terminal:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return Result(child.returncode, read_report(folder), round(usage.ru_utime + usage.ru_stime, 1))


def read_report(folder):
    path = folder / "report.json"
    return json.loads(path.read_text())["runs"][-1] if path.exists() else None


@dataclass(frozen=True)
class Cell:
    cpu: str
    command: str
    runner: str

    def arguments(self, seed, events=None, smt=None):
        """`events` narrows a survey to so many, which are the same under each runner."""
        words = [*COMMANDS[self.command], f"--sim={self.cpu}", "--without=all", *RUNNERS[self.runner]]
        if smt:
            words.append(f"--smt={smt}")
        if self.command == "survey":
            words.append(f"--inject=all-events={seed}")
        if self.command == "survey" and events is not None:
            names = ["instructions", "branches", *some_events(self.cpu, events, random.Random(seed))]
            words.append(f"--events={','.join(names)}")
        if self.command == "measure":
            words += ["--events=instructions,branches,cycles", f"--setup={SET_UP}", SNIPPET]
        return words
