"""The makers' lists of events, in the compact form that scripts/make_tables.py writes.

A table has one event on each line: its name, then the fields of `ListedEvent` that are not at their
defaults, as `key=value` or, for a flag, `key`. Numbers are hexadecimal.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).with_name("lists")
FIRST_FIXED = 32
"""The number that Intel's lists give fixed counter 0 among the counters for PEBS."""

_UMASK2_SHIFT = 40
_HIGH_CODE_SHIFT = 32
_OFFCORE_RSP_1 = 0x1A7


class ListedEvent(NamedTuple):
    """An event as its maker lists it. Alternative codes or unit masks pair with `msrs` by position."""

    name: str
    codes: tuple[int, ...] = (0,)
    umasks: tuple[int, ...] = (0,)
    umask2: int = 0
    cmask: int = 0
    invert: bool = False
    edge: bool = False
    any_thread: bool = False
    equal: bool = False
    msrs: tuple[int, ...] = ()
    msr_value: int = 0
    counters: tuple[int, ...] | None = None
    """General counters, with SMT on. None if the list does not say; empty for a fixed counter's event."""
    counters_without_smt: tuple[int, ...] | None = None
    """None if they are the same."""
    fixed: int | None = None
    """The only counter that counts it, numbered from 0. Its code is then the list's pseudo-code."""
    pebs: bool = False
    """It can write PEBS records."""
    precise: bool = False
    """Its records have the address of the instruction that caused the event."""
    pebs_only: bool = False
    pebs_counters: tuple[int, ...] | None = None
    """None if the list does not say."""
    pdist_counters: tuple[int, ...] = ()
    alone: bool = False
    deprecated: bool = False
    errata: tuple[str, ...] = ()
    description: str = ""
    """Only events from a user's file have one."""

    @property
    def values(self) -> tuple[int, ...]:
        """The event select of each alternative, without privilege levels and enable bits."""
        rest = self.edge << 18 | self.any_thread << 21 | self.invert << 23 | self.cmask << 24
        rest |= self.equal << 36 | self.umask2 << _UMASK2_SHIFT
        return tuple(
            code & 0xFF | code >> 8 << _HIGH_CODE_SHIFT | umask << 8 | rest
            for code in self.codes
            for umask in self.umasks
        )

    @property
    def alternatives(self) -> list[tuple[int, int | None]]:
        """Each event select that can count it, with its second MSR."""
        if self.msrs == (_OFFCORE_RSP_1,):
            return [(self.values[-1], _OFFCORE_RSP_1)]
        return list(zip(self.values, self.msrs or [None], strict=False))

    @property
    def value(self) -> int:
        return self.alternatives[0][0]

    @property
    def spelling(self) -> str:
        """The name with libpfm4's colons."""
        return self.name.replace(".", ":")


_NUMBERS = ("umask2", "cmask", "msr_value", "fixed")


def format_event(event: ListedEvent) -> str:
    words = [event.name]
    for key, default in ListedEvent._field_defaults.items():
        value = getattr(event, key)
        if key == "description" or value == default:
            continue
        if value is True:
            words.append(key)
        else:
            items = value if isinstance(value, tuple) else (value,)
            words.append(f"{key}={','.join(items) if key == 'errata' else _format_numbers(items)}")
    return " ".join(words)


def _format_numbers(numbers: tuple[int, ...]) -> str:
    if len(numbers) > 2 and numbers == tuple(range(numbers[0], numbers[-1] + 1)):
        return f"{numbers[0]:x}-{numbers[-1]:x}"
    return ",".join(f"{number:x}" for number in numbers)


@functools.cache
def parse_event(line: str) -> ListedEvent:
    name, *words = line.split()
    return ListedEvent(name, **dict(map(_parse_field, words)))


@functools.cache
def _parse_field(word: str) -> tuple[str, Any]:
    key, has_value, text = word.partition("=")
    if not has_value:
        return key, True
    if key == "errata":
        return key, tuple(text.split(","))
    if key in _NUMBERS:
        return key, int(text, 16)
    first, dash, last = text.partition("-")
    if dash:
        return key, tuple(range(int(first, 16), int(last, 16) + 1))
    return key, tuple(int(item, 16) for item in text.split(",") if item)


class EventTable(Mapping[str, ListedEvent]):
    """Events by `table_key`, in the maker's order. A line is parsed when it is asked for."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, text: str = "", events: Iterable[ListedEvent] = ()) -> None:
        """`events` add to those of the text, and replace any of the same name."""
        self._text = text
        lines = (line for line in text.splitlines() if line[0] != "#")
        self._entries: dict[str, str | ListedEvent] = {
            table_key(line.partition(" ")[0]): line for line in lines
        }
        self._entries |= {table_key(event.name): event for event in events}
        self._by_code: dict[int, dict[int, list[ListedEvent]]] = {}

    @property
    def source(self) -> str:
        """The maker's file and its version."""
        return self._text.partition("\n")[0].removeprefix("# ")

    def plus(self, events: Iterable[ListedEvent]) -> "EventTable":
        added = (entry for entry in self._entries.values() if isinstance(entry, ListedEvent))
        return EventTable(self._text, [*added, *events])

    def with_code(self, code: int) -> Mapping[int, list[ListedEvent]]:
        """By the value of each of their alternatives."""
        if code not in self._by_code:
            found = self._by_code[code] = {}
            digits = f"{code:x}" if code else ""
            for name, entry in self._entries.items():
                if (isinstance(entry, ListedEvent) or digits in entry) and code in (
                    event := self[name]
                ).codes:
                    for value in event.values:
                        found.setdefault(value, []).append(event)
        return self._by_code[code]

    @functools.cached_property
    def families(self) -> dict[str, list[str]]:
        """The unit masks of each event, as the keys have them."""
        found: dict[str, list[str]] = {}
        for name in self._entries:
            event, _, mask = name.partition(".")
            found.setdefault(event, []).extend([mask] if mask else [])
        return found

    def __getitem__(self, name: str) -> ListedEvent:
        if isinstance(entry := self._entries[name], str):
            return parse_event(entry)
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


NO_EVENTS = EventTable()


def table_key(name: str) -> str:
    return name.upper().replace(":", ".")


@functools.cache
def load_table(name: str) -> EventTable:
    return EventTable((FOLDER / f"{name}.txt").read_text())


@functools.cache
def architectural_table() -> EventTable:
    return EventTable(FOLDER.with_name("architectural.txt").read_text())
