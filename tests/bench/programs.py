"""The figures of generated programs."""

import functools

from bench.counts import WIRE
from bench.figure import Figure
from bench.times import PMUVET, medians, run, seconds
from stick import boot_plan

from pmuvet.log.reader import read_log
from pmuvet.programs.generator import draw
from pmuvet.programs.pmu import read_pmus
from pmuvet.programs.search import BATCH, plan_lines

FEWEST_IN_A_SECOND = 30
CPU = "cpu name=skylake vendor=GenuineIntel\n"


def program_bytes(folder):
    (pmu,) = read_pmus(read_log(boot_plan(folder, "skylake", CPU, boot="bios").serial)[0])
    lines = "".join(f"{each}\n" for each in plan_lines([(draw(pmu, 1, n), 1) for n in range(BATCH)], pmu))
    log = boot_plan(folder, "skylake", CPU + lines, boot="bios").serial
    for name, size in ("A generated program, sent", len(lines)), ("Its records", len(log)):
        yield Figure(name, "bytes", WIRE, size / BATCH, WIRE // FEWEST_IN_A_SECOND)


def program_times(folder):
    target = "--sim=skylake", "--without=all", "-o", folder / "programs"
    peaks = {}

    def discover(number):
        took, peaks[number] = run(*PMUVET, "discover", *target, f"--programs={number}")
        return took

    both = functools.partial(seconds, *PMUVET, "run", *target), functools.partial(discover, 10_000)
    yield Figure("10,000 generated programs", "s", *medians(*both, rounds=1), 10)
    discover(2 * BATCH)
    yield Figure("Their memory", "MB", peaks[2 * BATCH], peaks[10_000], round(1.1 * peaks[2 * BATCH]))
