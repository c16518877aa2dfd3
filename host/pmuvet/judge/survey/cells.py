"""Turns each cell of a scan into a trial, with what is expected of it."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pmuvet.judge.measured import measure_trial
from pmuvet.judge.model import JudgedTrial
from pmuvet.kernels.declarations import ARITHMETIC, BANDS
from pmuvet.kernels.quantities import terms_of, value_of
from pmuvet.log.model import ANY_COUNTER, NOTHING, Check, Core, Group, Outcome, Point, Trial
from pmuvet.log.scans import Cell, Item, Scan, Scanned
from pmuvet.measures.count import WINDOW_COST

CONTROL, LIBRARY = "control", "library"
_SLACK, _LEAST_SLACK = 0.02, 20
"""For an event of unknown meaning, the counts of two windows may differ by this share or number."""
_LEAST_KERNELS = 8
"""An event that is steady on so many is taken to depend on the code alone."""
_PARTS = {"ring3-both": ("alone", "ring3-kernel"), "ring0-both": ("ring0-user", "ring0-kernel")}


_NO_DETAILS: dict[str, str] = {}


class Due(NamedTuple):
    """The least and the most that a slope may be."""

    least: int
    most: int
    base: int | None = None
    """What a window adds to it, if that is judged."""


def cell_trials(check: Check, core: Core) -> list[JudgedTrial]:
    facts = core.facts
    judged: list[JudgedTrial] = []
    last: JudgedTrial | None = None
    for event in check.scans.events:
        for group, trial in _Event(event).trials():
            if last and last.group is group and _reads_alike(last.trial, trial):
                last = JudgedTrial(check, group, trial, last.tries, last.counted, last.decides)
            else:
                last = measure_trial(check, facts, group, trial)
            judged.append(last)
    return judged


def _reads_alike(one: Trial, other: Trial) -> bool:
    """As most cells of a silent event do. They then share their tries."""
    a, b = one.point, other.point
    return one.outcomes is other.outcomes and (a.counter, a.sibling) == (b.counter, b.sibling)


def with_slack(least: int, most: int) -> Due:
    slack = int(max(_SLACK * most, _LEAST_SLACK))
    return Due(least - slack, most + slack)


def declared_quantity(event: Scanned) -> str:
    """Empty unless the kernel's code alone decides the count."""
    quantity = event.fields.get("quantity", "")
    return "" if quantity in BANDS else quantity


def depends_on_operands(quantity: str) -> bool:
    """A shipped kernel's operands are chosen to be harmless. A snippet's may be anything."""
    return not terms_of(quantity).keys().isdisjoint(ARITHMETIC)


class _Event:
    def __init__(self, event: Scanned) -> None:
        self._event = event
        self._quantity = declared_quantity(event)
        self._library = {
            item.name: (item, cell)
            for scan, cells in event.scans
            if scan.test == LIBRARY
            for item, cell in zip(scan.items, cells, strict=True)
        }
        self._tests = {scan.test: cells[0] for scan, cells in event.scans if cells}
        counted = [cell for _, cell in self._library.values() if cell.counts]
        self._is_repeatable = len(counted) >= _LEAST_KERNELS and all(
            each.steady is not None for each in counted
        )

    def trials(self) -> Iterator[tuple[Group, Trial]]:
        """An event's cells in one test are a group, so a deviation may recur over kernels or counters."""
        groups: dict[str, Group] = {}
        for scan, cells in self._event.scans:
            if scan.test not in groups:
                groups[scan.test] = self._group(scan)
            for index, cell in enumerate(cells):
                item = self._item(scan, index)
                if cell.trouble != ".":
                    yield groups[scan.test], self._trial(scan, item, cell, self._due(scan, item, cell, cells))

    def _item(self, scan: Scan, index: int) -> Item:
        item = scan.items[0 if scan.is_for_each_counter else index]
        name = self._event.fields.get("moved_by", item.name) if scan.follows else item.name
        return self._library[name][0] if name in self._library else item

    def _group(self, scan: Scan) -> Group:
        """Of an event of unknown meaning, only a steady one's counter and a leak can be held against it."""
        is_sure = self._quantity or (self._is_repeatable and scan.test in ("counters", "mirrored"))
        if scan.items[-1].baseline is not None and depends_on_operands(self._quantity):
            is_sure = False
        fields = {
            "what": self._event.name,
            "label": scan.test,
            "event": hex(self._event.code ^ scan.flip),
            "counts": self._quantity or "unknown",
            "judge": "nonzero" if scan.test == CONTROL else "" if is_sure else "guess",
        }
        return Group(0, fields, scan.ring, 1)

    def _due(self, scan: Scan, item: Item, cell: Cell, cells: Sequence[Cell]) -> Due | None:
        if scan.test == LIBRARY:
            return self._declared(item) or self._band(item)
        if item.baseline is not None:
            due, baseline = self._declared(item), cells[item.baseline].counts
            return Due(due.least + min(baseline), due.most + max(baseline)) if due and baseline else None
        if scan.test in ("counters", "alone", "busy", "paired"):
            return self._usual(item) if self._quantity or _is_steady_enough(cell) else None
        if scan.test == "mirrored":
            return self._usual(item) if self._quantity else _like(self._tests.get("paired"))
        if scan.test in _PARTS and cell.steady is not None:
            return self._sum([self._tests.get(name, Cell(())).steady for name in _PARTS[scan.test]])
        return None

    def _declared(self, item: Item) -> Due | None:
        if not self._quantity or (each_turn := value_of(self._quantity, item.declared)) is None:
            return None
        due = each_turn * item.turns
        # Only for instructions is it known what the way into a window and out of it adds.
        return Due(due, due, 0 if self._quantity == "instructions" and item.baseline is None else None)

    def _band(self, item: Item) -> Due | None:
        """One window less another may be a little below nothing, which is still none."""
        if not (band := item.bands.get(self._event.fields.get("quantity", ""))):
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
        return Due(total, total) if self._quantity else with_slack(total, total)

    def _trial(self, scan: Scan, item: Item, cell: Cell, due: Due | None) -> Trial:
        event = self._event
        counter = cell.counter or event.fields.get("counter", ANY_COUNTER)
        point = _point(counter, scan.sibling, item.turns)
        outcomes = _outcomes(cell, due if not due or scan.sibling != "paired" else due._replace(base=None))
        trial = Trial(
            point, event.line, "", outcomes, item=item, smi_blind_us=event.blind, details=_NO_DETAILS
        )
        if cell.trouble.startswith("!"):
            trial.fault = cell.trouble[1:]
        elif lost := scan.repeats - len(cell.counts):
            # The record has the reasons only for all its cells together.
            trial.invalid = Counter(
                {max(event.invalid, key=event.invalid.__getitem__, default="disturbed"): lost}
            )
        return trial


@functools.cache
def _point(counter: str, sibling: str, turns: int) -> Point:
    return Point(counter, 0, sibling, "any", None, turns or None, None, None, None)


def _is_steady_enough(cell: Cell) -> bool:
    return len(cell.counts) > 1 and max(cell.counts) <= with_slack(0, min(cell.counts)).most


def _like(cell: Cell | None) -> Due | None:
    return with_slack(min(cell.counts), max(cell.counts)) if cell and _is_steady_enough(cell) else None


@functools.lru_cache(4096)
def _outcomes(cell: Cell, due: Due | None) -> Counter[Outcome]:
    """Each try is held to the nearest count that is allowed."""
    outcomes: Counter[Outcome] = Counter()
    for slope, extra in zip_longest(cell.counts, cell.extras):
        numbers = (slope,) if extra is None else (slope + extra, 2 * slope + extra)
        expected = due and min(max(slope, due.least), due.most)
        outcomes[Outcome(numbers, expected, due.base if due and cell.extras else None)] += 1
    return outcomes or NOTHING
