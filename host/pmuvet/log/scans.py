"""The `scan` and `event` records of a log (docs/formats.md). A bad field raises ValueError or KeyError."""

import functools
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pmuvet.base.fields import parse_number, parse_tally
from pmuvet.kernels.declarations import FURTHER_QUANTITIES, MEMORY_QUANTITIES, QUANTITIES, may_trap
from pmuvet.log.records import Record

ANY_COUNTER = "any"
"""In place of a counter that is not known."""
LIBRARY = "library"
"""The test that runs an event on every kernel."""
SMI_SIGNS = ("smi", "gap", "exit")
"""The reasons for a disturbed try that show an SMI, or something that looks like one."""

_SERIES = r"-?\d+(?:\?|(?:[+-]\d+)*)"
_NUMBER = re.compile(r"[+-]?\d+")
_CELL = re.compile(rf"(?:(f?\d+):)?(?:({_SERIES})(?:/({_SERIES}))?|([.x]|!\w+))")
_OF_A_FORM = ("instructions", "branches", "loads", "stores")


class Cell(NamedTuple):
    """One event's counts on one kernel."""

    counts: tuple[int, ...]
    """The slope of each valid try."""
    trouble: str = ""
    """`.` if it could not run, `x` if no try was valid, or `!` and what ended it."""
    counter: str = ""
    extras: tuple[int, ...] = ()
    """If the log has them: what each try's short window held beyond the slope."""

    @property
    def steady(self) -> int | None:
        """The count, if there were several tries and all had it."""
        counts = self.counts
        return counts[0] if len(counts) > 1 and counts.count(counts[0]) == len(counts) else None


@dataclass(frozen=True, eq=False)
class Item:
    """A kernel or a snippet of a scan."""

    name: str
    turns: int = 0
    declared: Mapping[str, int] = field(default_factory=dict)
    """For one turn, without what it leaves open."""
    bands: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    baseline: int | None = None
    """The index of another item of its scan, if `turns` and `declared` say what it has beyond that one."""
    form: str = ""
    """The instruction that it tests."""
    traps: bool = False
    """A hypervisor may intercept some of its code."""
    source: str = ""
    copies: int = 0
    """For a snippet, if the log has them: the source of a kernel, and how often a turn of that holds it."""


@dataclass(frozen=True, eq=False)
class Scan:
    test: str
    """What a survey learns from it."""
    items: list[Item]
    ring: int
    sibling: str
    flip: int
    repeats: int
    follows: bool
    """An event's `moved_by` takes the place of its kernel."""
    is_for_each_counter: bool


@dataclass(eq=False)
class Scanned:
    """An event, and its cells in each scan that has a record."""

    fields: dict[str, str]
    line: int
    name: str
    code: int
    mask: int | None
    order: int
    redone: Counter[str]
    invalid: Counter[str]
    blind: int
    scans: tuple[tuple[Scan, tuple[Cell, ...]], ...]

    @property
    def counter(self) -> str:
        """Of the cells that name none."""
        return self.fields.get("counter", ANY_COUNTER)

    @property
    def saw_smis(self) -> bool:
        return any(self.redone[reason] or self.invalid[reason] for reason in SMI_SIGNS)


@dataclass
class Scans:
    """Of one check."""

    events: list[Scanned] = field(default_factory=list)
    planned: int = 0
    """The number of events."""
    about: list[dict[str, str]] = field(default_factory=list)
    """The fields of its `about` records."""
    _scans: dict[tuple[str, str], Scan] = field(default_factory=dict)

    @property
    def kernels(self) -> list[Item]:
        return [item for scan in self._scans.values() if scan.test == LIBRARY for item in scan.items]

    def add(self, record: Record) -> None:
        fields = record.fields
        if record.type == "about":
            self.about.append(fields)
            return
        if record.type == "scan":
            self._scans[fields["b"], "s" + fields["s"]] = _scan(fields)
            self.planned = int(fields["of"])
            return
        scans = {key: scan for key in fields if (scan := self._scans.get((fields["b"], key)))}
        event = Scanned(
            {key: text for key, text in fields.items() if key not in scans},
            record.line,
            fields["name"],
            int(fields["event"], 16),
            int(fields["mask"], 16) if "mask" in fields else None,
            int(fields.get("order", "0")),
            Counter(parse_tally(fields.get("redone", ""))),
            Counter(parse_tally(fields.get("invalid", ""))),
            int(fields.get("blind", "0")),
            tuple((scan, _cells(scan, fields[key])) for key, scan in scans.items()),
        )
        self.events.append(event)


def _scan(fields: Mapping[str, str]) -> Scan:
    if not 0 < (repeats := int(fields.get("repeats", "3"))) < 100:
        raise ValueError(f"a scan cannot have {repeats} repeats")
    read = _forms if "forms" in fields else _snippet if "runs" in fields else _kernels
    return Scan(
        fields.get("test", ""),
        read(fields),
        parse_number(fields.get("ring", "0")),
        fields.get("sibling", "halt"),
        parse_number(fields.get("flip", "0")),
        repeats,
        fields.get("follow") == "1",
        fields.get("each") == "counter",
    )


def _declaration(text: str) -> dict[str, str]:
    return dict(item.split(":") for item in text.split(",") if item)


def _turns(number: int) -> int:
    if number < 1:
        raise ValueError(f"a kernel cannot have {number} turns")
    return number


def _kernels(fields: Mapping[str, str]) -> list[Item]:
    names = (fields.get("kernels") or fields["snippets"]).split(",")
    if "declared" not in fields and fields.get("test") != LIBRARY:
        return list(map(Item, names))
    return [_kernel(*pair) for pair in zip(names, fields["declared"].split(";"), strict=True)]


def _kernel(name: str, text: str) -> Item:
    given = _declaration(text)
    left_open = MEMORY_QUANTITIES if "microcoded" in given else frozenset()
    counts = {
        each: int(given.get(each, 0)) for each in (*QUANTITIES, *FURTHER_QUANTITIES) if each not in left_open
    }
    ranges = {each: value.split("..") for each, value in given.items() if ".." in value}
    bands = {each: (float(least), float(most)) for each, (least, most) in ranges.items()}
    return Item(name, _turns(int(given["turns"])), counts, bands)


def _forms(fields: Mapping[str, str]) -> list[Item]:
    """The helpers come first, each set alone, and a form says which of them it has."""
    described, codes = fields["forms"].split(";"), fields["snippets"].split(",")
    turns, first = _turns(int(fields["turns"])), len(codes) - len(described)
    items = [Item(code, turns) for code in codes[:first]]
    for code, description in zip(codes[first:], described, strict=True):
        text, helpers, *numbers = description.split("|")
        if int(helpers) not in range(first):
            raise ValueError(f"{text} names helpers that the scan lacks")
        declared = dict(zip(_OF_A_FORM, (1, *map(int, numbers)), strict=False))
        items.append(Item(code, turns, declared, {}, int(helpers), text, may_trap(bytes.fromhex(code))))
    return items


def _snippet(fields: Mapping[str, str]) -> list[Item]:
    """Two kernels that hold it less and more often."""
    (few, many), (fewer, more) = fields["kernels"].split(","), map(int, fields["runs"].split(","))
    declared = {name: int(count) for name, count in _declaration(fields.get("declared", "")).items()}
    source, copies = fields.get("code", ""), int(fields.get("copies", "0"))
    own = Item(many, _turns(more - fewer), declared, baseline=0, traps="traps" in fields)
    return [Item(few, fewer), replace(own, source=source, copies=copies) if copies > 0 else own]


@functools.lru_cache(1024)
def _cells(scan: Scan, text: str) -> tuple[Cell, ...]:
    """Silent events all share theirs."""
    cells = tuple(_cell(item, scan.repeats) for item in text.split(",") if item)
    if not scan.is_for_each_counter and len(cells) != len(scan.items):
        raise ValueError(f"{len(cells)} cells are not those of {len(scan.items)} kernels")
    return cells


@functools.lru_cache(4096)
def _cell(text: str, repeats: int) -> Cell:
    if not (found := _CELL.fullmatch(text)):
        raise ValueError(f"{text} is no cell")
    counter, slopes, extras, trouble = found.groups("")
    if trouble:
        return Cell((), trouble, counter)
    cell = Cell(_series(slopes, repeats), "", counter, _series(extras, repeats) if extras else ())
    if cell.extras and len(cell.extras) != len(cell.counts):
        raise ValueError(f"the halves of {text} differ in their number of tries")
    return cell


def _series(text: str, repeats: int) -> tuple[int, ...]:
    first, *changes = map(int, _NUMBER.findall(text))
    if changes or text.endswith("?"):
        return first, *[first + change for change in changes]
    return (first,) * repeats
