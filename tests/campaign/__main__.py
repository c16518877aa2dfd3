"""`make programs`: generated programs must find nothing on mended chips, and each fault of their registers.

Exits with 1 unless they do.
"""

import argparse
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from matrix.cells import CPUS, processor_of, run_pmuvet

from pmuvet.programs.pmu import DRIVERS

FAULTS = {
    "skylake": [
        *("overcount=1000", "drift=2", "dead-counter=2", "min-period=1000"),
        *("narrow-counters=1", "lax-registers=1", "short-rdpmc=1", "no-global-control=1", "sticky-status=1"),
        *("always-enabled=1", "no-ring-filter=1", "no-counter-mask=1", "dead-edge=1", "no-freeze=1"),
        *("stale-period=1", "early-interrupt=1", "always-interrupts=1", "no-lvt-mask=1"),
        *("ignored-lvt-mask=1", "silent-overflow=1", "no-status-set=1", "stuck-fixed=1"),
        *("unmasked-cpuid=1", "bare-invert=1", "short-global=1", "refused-freeze=1"),
    ],
    "zen4": [
        "period-align=64",
        "short-event=1",
        "no-host-guest=1",
        "reads-guest-only=1",
        "strict-registers=1",
    ],
}
PROGRAMS_FOR_A_FAULT, MOST_LINES = 2000, 6


def discover(name, cpu, programs, seed, *options):
    arguments = ["discover", f"--sim={cpu}", "--without=all", "--boot=bios", *options]
    folder = given.output / name
    return run_pmuvet([*arguments, f"--programs={programs}", f"--seed={seed}"], folder), folder


def sound(cpu, programs, seed):
    """Every other chip also has counters that its firmware owns."""
    owned = ["--inject=firmware-counters=1"] * (seed % 2)
    result, _ = discover(cpu, cpu, programs, seed, f"--inject=noise={seed}", *owned)
    counts = result.report["programs"] if result.report else {"ran": 0, "deviated": 0}
    return not result.status, f"{cpu}: {counts['ran']:,} ran, {counts['deviated']} deviated"


def faulty(cpu, fault):
    options = "--smt=off", f"--inject={fault}"
    result, folder = discover(fault, cpu, PROGRAMS_FOR_A_FAULT, given.seed, *options)
    lengths = {
        each["check"]: len(tomllib.loads((folder / each["experiment"]).read_text())["script"].splitlines())
        for each in (result.report["deviations"] if result.report else [])
    }
    found = ", ".join(f"{check} in {length} lines" for check, length in lengths.items())
    is_found = bool(result.status) and min(lengths.values(), default=MOST_LINES + 1) <= MOST_LINES
    return is_found, f"{fault}: {found or 'nothing'}"


parser = argparse.ArgumentParser(prog="campaign", description=__doc__)
parser.add_argument("only", nargs="*", help="processors and faults; by default all")
parser.add_argument("--programs", type=int, default=100_000, help="shared between the mended processors")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--jobs", type=int, default=2)
parser.add_argument("--output", type=Path, default=Path("out/programs"))
given = parser.parse_args()

cpus = [cpu for cpu in CPUS if processor_of(cpu).driver in DRIVERS]
share = -(-given.programs // len(cpus))
work = {fault.split("=")[0]: (faulty, cpu, fault) for cpu, faults in FAULTS.items() for fault in faults}
work |= {cpu: (sound, cpu, share, seed) for seed, cpu in enumerate(cpus, given.seed)}
if unknown := set(given.only) - set(work):
    parser.error(f"{', '.join(sorted(unknown))}: choose from {', '.join(work)}")
wrong = 0
with ThreadPoolExecutor(given.jobs) as pool:
    for is_right, words in pool.map(lambda name: work[name][0](*work[name][1:]), given.only or work):
        print(words if is_right else f"WRONG: {words}", flush=True)
        wrong += not is_right
sys.exit(bool(wrong))
