"""The periods that Linux's perf programs, and the limits that its drivers put on them."""

from collections.abc import Iterator
from dataclasses import dataclass

from pmuvet.processors.catalogue import Processor
from pmuvet.processors.facts import Facts

_SHORTEST = 2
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


def limit_for(processor: Processor, code: int, precise: int = 0, branch_sampling: bool = False) -> Limit:
    """`code` is the event and its unit mask; `precise` is perf's number of `p` modifiers."""
    if branch_sampling:
        return Limit(depth=_BRANCH_SAMPLING_DEPTH, name="amd")
    for row in map(dict, processor.facts.period_limits):
        if (row.pop("code", code), row.pop("precise", precise)) == (code, precise):
            return Limit(**row)
    return Limit()


class Pacer:
    """`period_left`, which is never rounded, and what is programmed from it."""

    def __init__(self, period: int, limit: Limit, bits: int = Facts.period_bits) -> None:
        self._period, self._limit, self._longest = period, limit, (1 << bits) - 1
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
