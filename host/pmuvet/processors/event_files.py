"""Reads a JSON file of events, as Intel's perfmon repository or Linux's tools/perf/pmu-events has them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.text_files import read_text
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_lists import EventTable, ListedEvent, table_key
from pmuvet.processors.registers import AMD, INTEL, Layout

CORE_UNITS = ("cpu", "cpu_core", "cpu_atom", "cpu_lowpower")
"""perf's names for core PMUs. An event of any other unit is left out."""

_SMALL_CORES = ("cpu_atom", "cpu_lowpower")
_FEWEST_SHARED = 4
"""A file with fewer of a list's events may be the user's correction to another list."""
_FIXED = re.compile(r"fixed counter (\d+)", re.IGNORECASE)
_NAME = re.compile(r"[\w=-]+(?:[.:][\w=-]+)*", re.ASCII)
_NOTHING = ("", "na", "null", "none")


EventFile = list[tuple[str, ListedEvent]]
"""Each event with its unit."""


def list_name(path: Path) -> str:
    """The name of the table that is made from one of Intel's files."""
    return path.name.lower().removesuffix("_core.json").replace("-", "")


def with_event_files(processors: Sequence[Processor], paths: Sequence[Path]) -> list[Processor]:
    """Gives each file to the processors that it can be for (docs/events.md)."""
    result = list(processors)
    for path in paths:
        file, name = read_units(path), list_name(path)
        tables = {name} if any(each.table == name for each in result) else _lists_like(file, processors)
        for index, each in enumerate(result):
            if not tables:
                units = [each.unit] if each.unit in _SMALL_CORES else units_for(each)
            else:
                has_no_list = not each.known or each.is_among(["architectural"])
                units = units_for(each) if each.table in tables or has_no_list else []
            result[index] = replace(each, users_events=added_to(each.events_table, each.layout, file, units))
    return result


def _lists_like(file: EventFile, processors: Sequence[Processor]) -> set[str]:
    """The makers' lists that it agrees with best, if it is mostly theirs.

    On other processors its codes mean other events.
    """
    lists = {each.table: each.events_table for each in processors if each.table}

    def is_in(table: EventTable, event: ListedEvent) -> bool:
        listed = table.get(table_key(event.name))
        return listed is not None and (listed.codes[0], listed.umasks[0]) == (event.codes[0], event.umasks[0])

    shared = {name: sum(is_in(table, event) for _, event in file) for name, table in lists.items()}
    most = max(shared.values(), default=0)
    is_theirs = most >= max(_FEWEST_SHARED, len(file) / 2) and all(unit == "cpu" for unit, _ in file)
    return {name for name, number in shared.items() if number == most} if is_theirs else set()


def added_to(table: EventTable, layout: Layout, file: EventFile, units: Sequence[str]) -> EventTable:
    """Leaves out the events that do not fit the processor's register."""
    events = [event for unit, event in file if unit in units and _fits(event, layout)]
    return table.plus(events) if events else table


def units_for(processor: Processor) -> list[str]:
    """perf's file for a hybrid chip names the kind of core of each event."""
    if processor.unit != "cpu":
        return ["cpu", processor.unit]
    return ["cpu", "cpu_atom" if processor.line == "atom" else "cpu_core"]


def _fits(event: ListedEvent, layout: Layout) -> bool:
    if layout is AMD:
        return not (event.msrs or event.umask2 or event.any_thread or event.equal or event.fixed is not None)
    return layout is INTEL and max(event.codes) <= INTEL.fields["event_sel"].most


def read_event_file(path: Path) -> list[ListedEvent]:
    return [event for _, event in read_units(path, may_be_empty=True)]


def read_units(path: Path, may_be_empty: bool = False) -> EventFile:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not JSON: {error}") from None
    entries = document.get("Events") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(f"{path}: not a list of events in Intel's or perf's format")
    events: EventFile = []
    for entry in entries:
        if entry.get("EventName") is not None and (unit := entry.get("Unit", "cpu")) in CORE_UNITS:
            try:
                texts = {
                    key: " ".join(str(value).split()) for key, value in entry.items() if value is not None
                }
                events.append((unit, _event(texts)))
            except ValueError as error:
                raise UsageError(f"{path}: event {entry['EventName']}: {error}") from None
    if not events and not may_be_empty:
        raise UsageError(f"{path}: it has no event of a core's PMU")
    # The lists up to Westmere and Silvermont number the fixed counters from 1.
    if any(event.name == "INST_RETIRED.ANY" and event.fixed == 1 for _, event in events):
        return [(unit, each._replace(fixed=each.fixed - 1) if each.fixed else each) for unit, each in events]
    return events


def _numbers(entry: Mapping[str, str], key: str, bits: int) -> tuple[int, ...]:
    text = entry.get(key, "").lower()
    if text in _NOTHING:
        return ()
    try:
        numbers = tuple(int(item, 16 if "x" in item else 10) for item in text.split(","))
    except ValueError:
        raise ValueError(f"{key} is {entry[key]!r}, not a number") from None
    if any(number >> bits for number in numbers):
        raise ValueError(f"{key} is {entry[key]}, which does not fit in {bits} bits")
    return numbers


def _event(entry: Mapping[str, str]) -> ListedEvent:
    def number(key: str, bits: int = 1) -> int:
        return (*_numbers(entry, key, bits), 0)[0]

    if not _NAME.fullmatch(entry["EventName"]):
        raise ValueError("a name has only letters, digits and the signs _ - . : =")
    fixed = _FIXED.fullmatch(entry.get("Counter", ""))
    counters = () if fixed else _numbers(entry, "Counter", 5) or None
    without_smt = None if fixed else _numbers(entry, "CounterHTOff", 5) or None
    # perf leaves out fields that are zero, and puts the second unit mask above the first.
    if not entry.keys() & {"EventCode", "UMask", "Counter"}:
        raise ValueError("it has no EventCode")
    umasks = _numbers(entry, "UMask", 16) or (0,)
    collects, old_pebs = number("CollectPEBSRecord", 2), number("PEBS", 2)
    precise = bool(old_pebs or number("Precise"))
    pebs = precise or bool(collects)
    errata = re.findall(r"[A-Z]+\d+", entry.get("Errata", ""))
    return ListedEvent(
        name=entry["EventName"],
        codes=_numbers(entry, "EventCode", 12) or (0,),
        umasks=tuple(umask & 0xFF for umask in umasks),
        umask2=number("UMaskExt", 8) or number("UMask2", 8) or umasks[0] >> 8,
        cmask=number("CounterMask", 8),
        invert=bool(number("Invert")),
        edge=bool(number("EdgeDetect")),
        any_thread=bool(number("AnyThread")),
        equal=bool(number("Equal")),
        msrs=tuple(filter(None, _numbers(entry, "MSRIndex", 32))),
        msr_value=number("MSRValue", 64),
        counters=counters,
        counters_without_smt=None if without_smt == counters else without_smt,
        fixed=int(fixed[1]) if fixed else None,
        pebs=pebs,
        precise=precise,
        # Where a list has CollectPEBSRecord, that says whether the event also counts without PEBS.
        pebs_only=collects == 3 if "CollectPEBSRecord" in entry else old_pebs == 2,
        pebs_counters=_numbers(entry, "PEBScounters", 6) or None if pebs else None,
        pdist_counters=_numbers(entry, "PDISTCounter", 6) if pebs else (),
        alone=bool(number("TakenAlone")),
        deprecated=bool(number("Deprecated")),
        errata=tuple(errata),
        description=entry.get("PublicDescription") or entry.get("BriefDescription", ""),
    )
