"""The figures that the simulator counts, which do not depend on this machine."""

import re
import statistics
import subprocess
import sys

from bench.figure import Figure
from linux.runner import MOST_INSTRUCTIONS, boot_runner, plan_of
from stick import boot_image, boot_plan

from linux.guest import boot_linux
from pmuvet.log.reader import read_log
from pmuvet.targets.simulator import NO_PMU, load_catalogue

WIRE = 11_520
"""Bytes in a second."""
EVENTS = {
    "broadwell": "event=0x100c0",
    "zen2": "event=0x100c0",
    "zen4": "event=0x100c0",
    "prescott": "event=0x400060400008000 counter=12",
}
PACED = "reload=linux limit=128:64"


def handlers(stderr):
    return [int(count) for count in re.findall(r"pmusim: handler: (\d+)", stderr)]


def traced(arguments):
    at = arguments.index("-plugin") + 1
    return [*arguments[:at], arguments[at] + ",trace=handlers", *arguments[at + 1 :]]


def longest_handler(folder, cpu, keys="", inject=()):
    group = f"group kernel=loop ring=3 counts=instructions {EVENTS[cpu]} measure=sample period=1024 {keys}"
    booted = boot_plan(
        folder, cpu, f"check id=a\n{group}\n", boot="bios", without=["all"], inject=inject, change=traced
    )
    return max(handlers(booted.stderr.decode()))


def window(folder, cpu, event):
    group = f"group kernel=ten-thousand counts=instructions {event}"
    (trial,) = boot_plan(folder, cpu, f"check id=a\n{group}\n", boot="bios").of("trial")
    return int(trial["tries"].split("/")[0]) - int(trial["exp"])


def runner_window(folder):
    """What a count under Linux has beyond its loop."""
    plan = "plan format=1\ncheck id=a\ngroup kernel=ten-thousand ring=3 counts=instructions event=0x100c0\n"
    (boot,) = read_log(boot_runner(folder, "broadwell", plan).log.read_bytes())
    (trial,) = boot.cores[0].checks[0].groups[1].trials.values()
    return max(outcome.numbers[0] - outcome.expected for outcome in trial.outcomes)


def intrusion(folder):
    windows = {"broadwell": "event=0x200c0", "prescott": "event=0x400060800008000 counter=12"}
    for cpu in EVENTS:
        linux = boot_linux(cpu, "--trace")
        if cpu in windows:
            overhead = linux.answer("overhead")
            theirs = 2 * overhead["once"] - overhead["twice"]
            yield Figure(f"Window, {cpu}", "instructions", theirs, window(folder, cpu, windows[cpu]), 3)
        if cpu == "broadwell":
            yield Figure("Window of the Linux runner", "instructions", theirs, runner_window(folder), 10)
        usual = statistics.median_high(handlers(linux.stderr))
        for name, keys, most in ("Interrupt", "", 40), ("Reloading as Linux does", PACED, 60):
            ours = max(longest_handler(folder, cpu, keys, inject) for inject in ([], ["x2apic=1"]))
            yield Figure(f"{name}, {cpu}", "instructions", usual, ours, most)


def serial_bytes(folder):
    image = folder / "standard.img"
    subprocess.run(
        [sys.executable, "-m", "pmuvet", "image", "--listen=0", "--hold=0", "-o", image],
        check=True,
        capture_output=True,
    )
    sizes = {
        (cpu.name, smt): len(boot_image(image, cpu.name, smt=smt, boot="bios").serial)
        for cpu in load_catalogue().cpus
        for smt in ("on", "off")
        if cpu.name != NO_PMU
    }
    cpu, smt = max(sizes, key=sizes.get)
    yield Figure(f"Standard plan, {cpu} with SMT {smt}", "bytes", WIRE, sizes[cpu, smt], 230_000)


def under_linux(folder):
    for cpu in "broadwell", "alderlake", "zen4":
        empty, standard = (boot_runner(folder, cpu, plan) for plan in ("plan format=1\n", plan_of()))
        assert b" end status=complete " in standard.log.read_bytes()
        counts = (count / 10**6 for count in (empty.instructions, standard.instructions))
        yield Figure(
            f"Standard plan under Linux, {cpu}", "million instructions", *counts, MOST_INSTRUCTIONS // 10**6
        )
