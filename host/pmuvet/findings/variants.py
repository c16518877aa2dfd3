"""Copies of a deviation's table that each change one thing, to see what the deviation follows."""

import math
from collections.abc import Iterator
from enum import StrEnum

from pmuvet.findings.own_code import shipped_kernel
from pmuvet.findings.trial_tables import Keys, compile_table, without_blanks
from pmuvet.judge.model import JudgedTrial
from pmuvet.kernels.declarations import QUANTITIES, Kernel, shipped_kernels
from pmuvet.kernels.quantities import value_of
from pmuvet.processors.catalogue import Processor


class Variant(StrEnum):
    """The names of the tables, by which narrowing.py knows their trials."""

    SAME = "as it was"
    COUNTER = "other counters"
    KERNEL = "another kernel"
    EVENT = "another event"
    LENGTH = "another length"
    PERIOD = "another period"
    SIBLING = "another sibling state"


_PLAIN_KERNELS = ("loop", "mixed", "nops")
_FACTOR = 4
_OVERFLOWS = 16
_LONG_WINDOW = 1_000_000
"""Turns. A longer window is made shorter, not longer still."""
_PERIODS = (4096, 1024)
"""Multiples of 64 above 128 keep clear of every published erratum about periods."""


def variant_tables(trial: JudgedTrial, table: Keys, processor: Processor) -> list[Keys]:
    """They run on every processor, so none names a thread. Those that cannot run are left out."""
    same = {key: value for key, value in table.items() if key != "threads"}
    tables = [{"name": Variant.SAME.value, **same, "transcript": True}]
    for name, changes in _of_script(trial) if trial.measure.takes_script else _of_window(trial, same):
        changed = without_blanks({"name": name.value, **same, **changes})
        if compile_table(changed, processor):
            tables.append(changed)
    return tables


def _of_script(trial: JudgedTrial) -> Iterator[tuple[Variant, Keys]]:
    """A script may rely on its kernel and its length, and on its counter unless its check says otherwise."""
    counters = {each.point.counter for each in trial.group.trials.values()}
    counters |= {trial.trial.point.counter}
    if spare := trial.group.fields.get("spare"):
        yield Variant.COUNTER, {"counters": spare.split(",")}
    elif len(counters) > 1:
        yield (
            Variant.COUNTER,
            {"counters": [int(each) if each.isdigit() else each for each in sorted(counters)]},
        )


def _of_window(trial: JudgedTrial, table: Keys) -> Iterator[tuple[Variant, Keys]]:
    point, turns = trial.trial.point, table.get("turns", 0)
    also = [
        each if each.get("counter") == "same" else without_blanks(each | {"counter": None})
        for each in table.get("also", ())
    ]
    yield Variant.COUNTER, {"counters": "all", "also": also or None, "force": None}
    if trial.measure.counts_events and turns:
        yield Variant.LENGTH, {"turns": turns * _FACTOR if turns < _LONG_WINDOW else turns // _FACTOR}
    if point.period and turns:
        period = next(each for each in _PERIODS if each != point.period)
        yield Variant.PERIOD, {"periods": period, "turns": max(turns, _turns_for(trial, period * _OVERFLOWS))}
    # The rest would change what is expected of anything but an exact count on a counter of its own.
    quantity = trial.group.fields.get("counts", "unknown")
    is_exact = isinstance(table.get("expect"), int) or table.get("expect") in QUANTITIES
    if not is_exact or also or point.filter is not None or "anythread" in table.get("needs", ()):
        return
    if (
        point.sibling in ("halt", "spin", "kernel")
        and "no-smt" not in table.get("needs", ())
        and "pmi" not in table
    ):
        yield Variant.SIBLING, {"siblings": "spin" if point.sibling == "halt" else "halt", "needs": ["smt"]}
    # Where records and samples fall depends on the kernel's instructions.
    if turns and quantity != "unknown" and not (trial.measure.uses_pebs or trial.measure.is_reloaded):
        yield from _other_code(trial, table, quantity)


def _turns_for(trial: JudgedTrial, events: int) -> int:
    """Where the event's rate is not known, a turn is taken to have one."""
    kernel = shipped_kernel(trial.kernel)
    rate = _per_turn(kernel, trial.group.fields.get("counts", "")) if kernel else None
    return math.ceil(events / (rate or 1))


def _other_code(trial: JudgedTrial, table: Keys, quantity: str) -> Iterator[tuple[Variant, Keys]]:
    """Each has about as many events as the trial had, so that only one thing differs."""
    own, turns = shipped_kernel(trial.kernel), table["turns"]
    per_turn = _per_turn(own, quantity) if own else table["expect"]
    if not isinstance(per_turn, int):
        per_turn = (
            ((trial.typical and trial.typical.expected) or 0) // turns if trial.measure.counts_events else 0
        )
    events = per_turn * turns
    if not events and not trial.measure.counts_events:
        return
    for kernel in (*map(shipped_kernels().__getitem__, _PLAIN_KERNELS), *shipped_kernels().values()):
        rate = _per_turn(kernel, quantity)
        if kernel is not own and _is_plain(kernel) and rate is not None and bool(rate) == bool(events):
            expect = quantity if quantity in QUANTITIES else rate
            length = math.ceil(events / rate) if rate else turns
            yield Variant.KERNEL, {"kernels": kernel.name, "turns": length, "expect": expect}
            break
    other = "instructions" if quantity == "branches" else "branches"
    if own and (rate := own.per_turn.get(other)):
        length = turns if trial.measure.counts_events else max(turns, math.ceil(events / rate))
        yield Variant.EVENT, {"events": other, "expect": other, "turns": length, "force": None, "steps": None}


def _per_turn(kernel: Kernel, quantity: str) -> int | None:
    return value_of(quantity, kernel.declaration)


def _is_plain(kernel: Kernel) -> bool:
    is_special = kernel.microcoded or kernel.bands or "faults" in kernel.further or "far" in kernel.per_turn
    return kernel.rings == (0, 3) and kernel.name != "snippet" and not is_special
