"""Turns the cells of a scan into trials.

A survey has some seventy cells for each of thousands of events, so they are of three sorts:
- One that can count against the chip, or that a guest's exits may raise, goes through the passes and is kept.
- One of which nothing is expected, and which lost no try, is only read.
- Any other is a trial that no pass would change. It is made when it is needed.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from pmuvet.judge.measured import measure_trial
from pmuvet.judge.model import JudgedTrial, Trials
from pmuvet.judge.survey.dues import Due, Dues, EventCounts, depends_on_operands, event_counts
from pmuvet.log.model import NOTHING, Check, Core, Group, Outcome, Point, Trial
from pmuvet.log.scans import LIBRARY, Cell, Item, Scan, Scanned

CONTROL = "control"
_ALIKE = 64
"""Events that read alike are remembered among so many that do not."""
_NO_DETAILS: dict[str, str] = {}


def cell_trials(check: Check, core: Core) -> list[JudgedTrial]:
    """Those that go through the passes."""
    dues = functools.lru_cache(_ALIKE)(Dues)
    return [
        trial
        for event in check.scans.events
        for trial in _trials(check, core, dues(event_counts(event)), event)
    ]


def trials_by_event(check: Check, core: Core, passed: Trials) -> Iterator[tuple[Scanned, list[JudgedTrial]]]:
    """Adds the others to `passed`. Events that read alike share those, so they name no event and no line."""

    @functools.lru_cache(_ALIKE)
    def others(counts: EventCounts) -> list[JudgedTrial]:
        return list(_trials(check, core, Dues(counts), None))

    by_line: dict[int, list[JudgedTrial]] = defaultdict(list)
    for trial in passed:
        by_line[trial.trial.line].append(trial)
    for event in check.scans.events:
        yield event, by_line[event.line] + others(event_counts(event))


def only_read(event: Scanned) -> Iterator[tuple[Scan, list[tuple[Item, Cell]]]]:
    for scan, cells in event.scans:
        if tries := _tries_if_only_read(scan, event.fields.get("quantity", "")):
            yield scan, [pair for pair in zip(scan.items, cells, strict=True) if len(pair[1].counts) == tries]


def _tries_if_only_read(scan: Scan, quantity: str) -> int | None:
    """A single try cannot show that an event is steady, and its trial says so."""
    return scan.repeats if scan.test == LIBRARY and scan.repeats > 1 and not quantity else None


def counters_that_moved(checks: Iterable[Check]) -> set[str]:
    events = (event for check in checks for event in check.scans.events)
    scans = {(event.counter, cells) for event in events for _, cells in event.scans}
    return {
        cell.counter or counter
        for counter, cells in scans
        for cell in cells
        if any(cell.counts + cell.extras)
    }


def _trials(check: Check, core: Core, dues: Dues, event: Scanned | None) -> Iterator[JudgedTrial]:
    """With an event, those for the passes. Without one, the others.

    An event's cells in one test are a group, so a deviation may recur over kernels or counters.
    """
    facts, counts = core.facts, dues.counts
    groups: dict[str, Group] = {}
    for scan, cells in counts.scans:
        if bool(event) != (scan.test == CONTROL or dues.are_known(scan)):
            continue
        if scan.test not in groups:
            groups[scan.test] = _group(scan, dues, event)
        all_tries = _tries_if_only_read(scan, counts.quantity)
        for index, cell in enumerate(cells):
            if len(cell.counts) != all_tries and cell.trouble != ".":
                item = dues.item(scan, index)
                trial = _trial(counts, scan, item, cell, dues.of(scan, item, cell, cells))
                trial.line = event.line if event else 0
                yield measure_trial(check, facts, groups[scan.test], trial)


def _group(scan: Scan, dues: Dues, event: Scanned | None) -> Group:
    is_snippet = scan.items[-1].baseline is not None
    is_sure = dues.are_known(scan) and not (is_snippet and depends_on_operands(dues.quantity))
    fields = {
        "label": scan.test,
        "counts": dues.quantity or "unknown",
        "judge": "nonzero" if scan.test == CONTROL else "" if is_sure else "guess",
    }
    if event:
        fields |= {"what": event.name, "event": hex(event.code ^ scan.flip)}
    return Group(0, fields, scan.ring, 1)


def _trial(counts: EventCounts, scan: Scan, item: Item, cell: Cell, due: Due | None) -> Trial:
    point = _point(cell.counter or counts.counter, scan.sibling, item.turns)
    outcomes = _outcomes(cell, due if not due or scan.sibling != "paired" else due._replace(base=None))
    trial = Trial(point, 0, "", outcomes, item=item, smi_blind_us=counts.blind, details=_NO_DETAILS)
    if cell.trouble.startswith("!"):
        trial.fault = cell.trouble[1:]
    elif lost := scan.repeats - len(cell.counts):
        trial.invalid = Counter({counts.lost_to: lost})
    return trial


@functools.cache
def _point(counter: str, sibling: str, turns: int) -> Point:
    return Point(counter, 0, sibling, "any", None, turns or None, None, None, None)


@functools.lru_cache(4096)
def _outcomes(cell: Cell, due: Due | None) -> Counter[Outcome]:
    """Each try is held to the nearest count that is allowed."""
    outcomes: Counter[Outcome] = Counter()
    for slope, extra in zip_longest(cell.counts, cell.extras):
        numbers = (slope,) if extra is None else (slope + extra, 2 * slope + extra)
        expected = due and min(max(slope, due.least), due.most)
        outcomes[Outcome(numbers, expected, due.base if due and cell.extras else None)] += 1
    return outcomes or NOTHING
