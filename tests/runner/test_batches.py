"""An event reads the same in any place of a batch, under either runner."""

import json
from pathlib import Path

import pytest
from linux.runner import boot_runner
from stick import Booted, boot_plan

from pmuvet.kernels.assembler import assemble, numbered
from pmuvet.plan.own_kernels import blob_lines

pytestmark = pytest.mark.usefixtures("emulator")

GROWING_SET_UP = """%include "kernel.inc"
kernel "growing", 1000, ""
    mov rcx, r15
    loop $
body
end_body"""
KERNELS = "chase-l1,chase-l2,mixed,loop"


def plan(events, ring, kernels=KERNELS, extra=""):
    """The first event, the others, and then the same with each alone."""
    growing = assemble(numbered(GROWING_SET_UP, Path("growing.asm")), Path(), "growing")
    scans = [f"scan kernels={kernels} ring={ring} repeats=2 each={each}" for each in ("batch", "event")]
    return "\n".join(
        [*blob_lines([growing]), "check id=places", *scans, *(f"event {each} {extra}" for each in events), ""]
    )


def assert_alike(booted, events):
    records = booted.of("event")
    assert len(records) == events and len({record["n"] for record in records}) == 1
    scans = [record[scan].split(",") for record in records for scan in ("s1", "s2")]
    for cells in zip(*scans, strict=True):
        # Under Linux a window that interrupts keep spoiling is counted in pieces, and has no intercept.
        counts, _, intercepts = zip(*(cell.partition("/") for cell in cells), strict=True)
        assert len(set(counts)) == 1 and len(set(intercepts) - {""}) <= 1, cells
    assert [cell.partition("/")[0] for cell in scans[0][:2]] == ["6000"] * 2


@pytest.mark.parametrize(
    ("cpu", "ring", "events"),
    [
        ("skylake", 3, ["event=0x100c0 counter=0..3"] * 4),
        ("zen2", 0, ["event=0x200c0 counter=0..5"] * 5),
        ("prescott", 3, [f"event=0x400060400008000 counter={counter}" for counter in (12, 14)]),
    ],
)
def test_on_the_stick(cpu, ring, events, tmp_path):
    assert_alike(boot_plan(tmp_path, cpu, plan(events, ring), without=["all"], boot="bios"), len(events))


def test_under_linux(tmp_path):
    text = plan(["event=0x100c0 counter=0..3"] * 3, 3, f"{KERNELS},growing", "windows=1")
    log = boot_runner(tmp_path, "skylake", f"plan format=1 end=poweroff\n{text}").log
    assert_alike(Booted(log, log.read_bytes()), 3)


def test_the_log_has_the_counters_that_linux_gave(tmp_path):
    """Asked for counters 2 and 3, Linux gives the second event the fixed counter of instructions."""
    text = plan(["event=0x100c4 counter=2", "event=0x100c0 counter=3"], 3, "loop")
    log = boot_runner(tmp_path, "skylake", f"plan format=1 end=poweroff\n{text}").log
    assert [each["counter"] for each in Booted(log, log.read_bytes()).of("event")] == ["2", "f0"]


@pytest.mark.parametrize("ring", ["0", "3"])
def test_the_stick_gives_a_snippet_its_registers_and_memory(pmuvet, ring):
    loop = "mov ecx, eax; add ecx, r8d; .l: dec ecx; jnz .l"
    stores = "mov [rdi], rax; mov [rsi - 8], rax; mov [rbp + 70000], rax; push rax"
    options = ("--sim", "prescott", "--boot", "bios", "--without", "all", "--ring", ring, "--json")
    result = pmuvet("measure", *options, "--setup", "mov eax, 2; mov r8d, 1", f"{loop}; {stores}")
    assert [each["per_run"] for each in json.loads(result.stdout)["events"]] == [12, 12]
