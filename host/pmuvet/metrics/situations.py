"""What each quantity is while a kernel runs, with the sibling in some state (docs/metrics.md)."""

from collections.abc import Mapping
from typing import NamedTuple

from pmuvet.kernels.quantities import terms_of

_TSC_RATE = 2.1e9
"""Seconds are reference cycles at this rate, in a formula and in its known answer alike."""

_MADE_UP = {
    **{"mispredicts": 0.013, "machine_clears": 0.0007, "dropped_slots": 0.011},
    **{"l1_misses": 0.047, "l2_misses": 0.023, "l3_misses": 0.0059, "tlb_misses": 0.0031},
    **{"l1_fills": 0.071, "l2_fills": 0.037, "slots": 8.22},
    **{"retiring_slots": 1.93, "speculation_slots": 0.83, "front_end_slots": 2.17, "back_end_slots": 3.29},
    **{"heavy_slots": 0.41, "mispredict_slots": 0.59, "latency_slots": 1.31, "memory_slots": 1.07},
}
"""For each instruction. No two are alike, so that no formula comes out right by chance."""
UNDECLARED = frozenset({*_MADE_UP, "cycles", "reference_cycles", "crystal_cycles"})


class Mode(NamedTuple):
    words: str
    smt_on: bool = True
    overlap: float = 0
    """The share of the time in which the sibling runs the same kernel."""
    is_core_wide: bool = True
    """The counts are those of both siblings together."""


SMT_OFF, HALTED, BUSY = (
    Mode("SMT off", False),
    Mode("the sibling halted"),
    Mode("the sibling busy", overlap=1),
)
ONE_THREAD_HALTED = Mode("one thread measured and its sibling halted", is_core_wide=False)
ON_PAPER = (
    *(SMT_OFF, HALTED, ONE_THREAD_HALTED),
    Mode("the sibling busy part of the time", overlap=0.3),
    Mode("one thread measured and its sibling busy part of the time", overlap=0.3, is_core_wide=False),
)


class Situation(NamedTuple):
    kernel: str
    mode: Mode
    quantities: Mapping[str, float]

    def value_of(self, quantity: str) -> float | None:
        terms = terms_of(quantity)
        if not terms or not terms.keys() <= self.quantities.keys():
            return None
        return sum(factor * self.quantities[name] for name, factor in terms.items())


def made_up(instructions: int) -> dict[str, float]:
    """What no kernel fixes. A formula and its known answer get the same numbers."""
    cycles = 1.37 * instructions + 2900
    clocks = {"cycles": cycles, "reference_cycles": 0.79 * cycles, "crystal_cycles": 0.0083 * cycles}
    return clocks | {name: share * instructions for name, share in _MADE_UP.items()}


def situation(kernel: str, mode: Mode, own: Mapping[str, float]) -> Situation:
    """`own` has one thread's quantities, as far as they are known."""
    threads = 1 + mode.overlap if mode.is_core_wide else 1
    # A thread's due is the cycles that it had alone, and half of those that it shared.
    due = 1 if mode.is_core_wide else 1 - mode.overlap / 2
    watchers = 1 + (mode.smt_on and mode.is_core_wide)
    values = {name: count * threads for name, count in own.items()}
    values |= {"one": 1, "smt_on": mode.smt_on, "core_wide": mode.is_core_wide, "both_active": mode.overlap}
    values |= {"tsc_rate": _TSC_RATE, "tsc_period": 1 / _TSC_RATE}
    for clock in {"cycles", "crystal_cycles"} & own.keys():
        values |= {f"any_thread_{clock}": own[clock] * watchers, f"distributed_{clock}": own[clock] * due}
    if "cycles" in own:
        values["core_cycles"] = own["cycles"] * due
        values["seconds"] = own.get("reference_cycles", own["cycles"]) / _TSC_RATE
    if "crystal_cycles" in own and mode.smt_on:
        values["lone_crystal_cycles"] = own["crystal_cycles"] * (1 - mode.overlap)
    return Situation(kernel, mode, values)
