"""The periods that Linux's perf programs, and the limits that its drivers put on them."""

from collections.abc import Iterator
from dataclasses import dataclass

from pmuvet.processors.catalogue import find_processor

_SHORTEST = 2
_PREC_DIST = 0x01C0
_LONGEST = {"netburst": 39, "yonah..westmere": 31}
"""Bits, where a counter is narrow or has only the sign-extending write."""
_PRECISE_FLOOR = ("alderlake..", "gracemont..")
_BRANCH_SAMPLING_DEPTH = 16


@dataclass(frozen=True)
class Limit:
    minimum: int = 0
    align: int = 1
    depth: int = 0
    """AMD's branch sampling holds an interrupt back for so many branches."""
    name: str = "none"

    def apply(self, left: int) -> int:
        left = max(left, self.minimum, self.align)
        return left - left % self.align - (self.depth if left > self.depth else 0)


def _is_among(cpu: str, *cpus: str) -> bool:
    processor = find_processor(cpu)
    return processor is not None and processor.is_among(cpus)


def limit_for(cpu: str, code: int, precise: int = 0, branch_sampling: bool = False) -> Limit:
    """`code` is the event and its unit mask; `precise` is perf's number of `p` modifiers."""
    if branch_sampling:
        return Limit(depth=_BRANCH_SAMPLING_DEPTH, name="amd")
    if _is_among(cpu, "nehalem"):
        return Limit(32, name="nhm")
    if _is_among(cpu, "haswell"):
        return Limit(128 if code == _PREC_DIST else 32, name="hsw")
    if _is_among(cpu, "broadwell") and code == _PREC_DIST:
        return Limit(128, 64, name="bdw")
    return Limit(128, name="glc") if _is_among(cpu, *_PRECISE_FLOOR) and precise == 3 else Limit()


def longest_period(cpu: str) -> int:
    return (1 << next((bits for cpus, bits in _LONGEST.items() if _is_among(cpu, cpus)), 47)) - 1


class Pacer:
    """`period_left`, which is never rounded, and what is programmed from it."""

    def __init__(self, period: int, limit: Limit, longest: int = (1 << 47) - 1) -> None:
        self._period, self._limit, self._longest = period, limit, longest
        self._left = period

    @property
    def armed(self) -> int:
        return self._limit.apply(min(max(self._left, _SHORTEST), self._longest))

    def step(self, counted: int) -> bool:
        """Takes the events up to an interrupt, and tells whether that gives a sample."""
        self._left -= counted
        due = self._left <= 0
        if due:
            self._left = self._period if self._left <= -self._period else self._left + self._period
        return due

    def interrupts(self, skid: int) -> Iterator[tuple[int, int, bool]]:
        """Without end: what was programmed, the events so far, and whether there is a sample."""
        position = 0
        while True:
            armed = self.armed
            counted = armed + skid + self._limit.depth
            position += counted
            yield armed, position, self.step(counted)
