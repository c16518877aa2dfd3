"""What is expected of each cell of an event: by what its kernel declares, or by the event's other cells."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pmuvet.kernels.declarations import ARITHMETIC, BANDS
from pmuvet.kernels.quantities import terms_of, value_of
from pmuvet.log.scans import LIBRARY, Cell, Item, Scan, Scanned
from pmuvet.measures.count import WINDOW_COST

_SLACK, _LEAST_SLACK = 0.02, 20
"""For an event of unknown meaning, the counts of two windows may differ by this share or number."""
_LEAST_KERNELS = 8
"""An event that is steady on so many is taken to depend on the code alone."""
_PARTS = {"ring3-both": ("alone", "ring3-kernel"), "ring0-both": ("ring0-user", "ring0-kernel")}


class Due(NamedTuple):
    """The least and the most that a slope may be."""

    least: int
    most: int
    base: int | None = None
    """What a window adds to it, if that is judged."""


class EventCounts(NamedTuple):
    """An event's record, less what says which event it is. So most silent events have the same."""

    scans: tuple[tuple[Scan, tuple[Cell, ...]], ...]
    counter: str
    quantity: str
    moved_by: str
    blind: int
    lost_to: str
    """Why tries were invalid. The record says so only for all its cells together."""


def event_counts(event: Scanned) -> EventCounts:
    quantity, moved_by = event.fields.get("quantity", ""), event.fields.get("moved_by", "")
    lost_to = max(event.invalid, key=event.invalid.__getitem__, default="disturbed")
    return EventCounts(event.scans, event.counter, quantity, moved_by, event.blind, lost_to)


def with_slack(least: int, most: int) -> Due:
    slack = int(max(_SLACK * most, _LEAST_SLACK))
    return Due(least - slack, most + slack)


def depends_on_operands(quantity: str) -> bool:
    """A shipped kernel's operands are chosen to be harmless. A snippet's may be anything."""
    return not terms_of(quantity).keys().isdisjoint(ARITHMETIC)


class Dues:
    def __init__(self, counts: EventCounts) -> None:
        self.counts = counts
        self.quantity = "" if counts.quantity in BANDS else counts.quantity
        """Empty unless the kernel's code alone decides the count."""
        self._tests = {scan.test: cells[0] for scan, cells in counts.scans if cells}
        self._library = {
            pair[0].name: pair
            for scan, cells in counts.scans
            if scan.test == LIBRARY
            for pair in zip(scan.items, cells, strict=True)
        }
        counted = [cell for _, cell in self._library.values() if cell.counts]
        self._is_repeatable = len(counted) >= _LEAST_KERNELS and all(
            each.steady is not None for each in counted
        )

    def are_known(self, scan: Scan) -> bool:
        """Of an event of unknown meaning, only a steady one's counter and a leak can be held against it."""
        return bool(self.quantity) or (self._is_repeatable and scan.test in ("counters", "mirrored"))

    def item(self, scan: Scan, index: int) -> Item:
        item = scan.items[0 if scan.is_for_each_counter else index]
        name = (scan.follows and self.counts.moved_by) or item.name
        return self._library[name][0] if name in self._library else item

    def of(self, scan: Scan, item: Item, cell: Cell, cells: Sequence[Cell]) -> Due | None:
        if scan.test == LIBRARY:
            return self._declared(item) or self._band(item)
        if item.baseline is not None:
            due, baseline = self._declared(item), cells[item.baseline].counts
            return Due(due.least + min(baseline), due.most + max(baseline)) if due and baseline else None
        if scan.test in ("counters", "alone", "busy", "paired"):
            return self._usual(item) if self.quantity or _is_steady_enough(cell) else None
        if scan.test == "mirrored":
            return self._usual(item) if self.quantity else _like(self._tests.get("paired"))
        if scan.test in _PARTS and cell.steady is not None:
            return self._sum([self._tests.get(name, Cell(())).steady for name in _PARTS[scan.test]])
        return None

    def _declared(self, item: Item) -> Due | None:
        if not self.quantity or (each_turn := value_of(self.quantity, item.declared)) is None:
            return None
        due = each_turn * item.turns
        # Only for instructions is it known what the way into a window and out of it adds.
        return Due(due, due, 0 if self.quantity == "instructions" and item.baseline is None else None)

    def _band(self, item: Item) -> Due | None:
        """One window less another may be a little below nothing, which is still none."""
        if not (band := item.bands.get(self.counts.quantity)):
            return None
        least, most = math.floor(band[0] * item.turns), math.ceil(band[1] * item.turns)
        return Due(least or -item.turns, most)

    def _usual(self, item: Item) -> Due | None:
        """What it reads on this kernel in the library, so that a miscount is not told again in each test."""
        cell = self._library[item.name][1] if item.name in self._library else None
        if not (due := self._declared(item)):
            return _like(cell)
        is_out = cell and cell.counts and all(count - due.least not in WINDOW_COST for count in cell.counts)
        return _like(cell) if is_out else due

    def _sum(self, parts: Sequence[int | None]) -> Due | None:
        if None in parts:
            return None
        total = sum(filter(None, parts))
        return Due(total, total) if self.quantity else with_slack(total, total)


def _is_steady_enough(cell: Cell) -> bool:
    return len(cell.counts) > 1 and max(cell.counts) <= with_slack(0, min(cell.counts)).most


def _like(cell: Cell | None) -> Due | None:
    return with_slack(min(cell.counts), max(cell.counts)) if cell and _is_steady_enough(cell) else None
