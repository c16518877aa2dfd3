"""The figures that the simulator counts, which do not depend on this machine."""

import re
import subprocess
import sys

from bench.figure import Figure
from linux.guest import boot_linux
from linux.runner import MOST_INSTRUCTIONS, boot_runner, plan_of
from stick import boot_image, boot_plan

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


def intrusion(folder):
    for cpu, event in ("broadwell", "event=0x200c0"), ("prescott", "event=0x400060800008000 counter=12"):
        linux = boot_linux(cpu, "--trace")
        overhead = linux.answer("overhead")
        yield Figure(
            f"Window, {cpu}",
            "instructions",
            2 * overhead["once"] - overhead["twice"],
            window(folder, cpu, event),
            3,
        )
        theirs = sorted(handlers(linux.stderr))
        usual = theirs[len(theirs) // 2]
        yield Figure(f"Interrupt, {cpu}", "instructions", usual, longest_handler(folder, cpu), 60)
        if cpu == "broadwell":
            x2apic = longest_handler(folder, cpu, inject=["x2apic=1"])
            yield Figure("Interrupt, x2APIC", "instructions", usual, x2apic, 60)
            paced = longest_handler(folder, cpu, "reload=linux limit=128:64")
            yield Figure("Interrupt, reloading as Linux does", "instructions", usual, paced)
    theirs = sorted(handlers(boot_linux("zen2", "--trace").stderr))
    yield Figure(
        "Interrupt, zen2", "instructions", theirs[len(theirs) // 2], longest_handler(folder, "zen2"), 60
    )


def serial_bytes(folder):
    image = folder / "standard.img"
    subprocess.run(
        [sys.executable, "-m", "pmuvet", "image", "--listen=0", "-o", image], check=True, capture_output=True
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
