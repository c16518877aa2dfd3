"""What generic names, such as `loads` and `L1-dcache-load-misses`, stand for on each processor."""

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pmuvet.base.toml_table import Table
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.chips import ROWS_FILE, fact_tables, read_rows, read_tables
from pmuvet.processors.constraints import constraints_for
from pmuvet.processors.event_lists import ListedEvent, load_table
from pmuvet.processors.generic import GENERAL_COUNTERS, Event, read_event
from pmuvet.processors.naming import listed_name

CACHE_TABLE = "linux_caches"

_SYNONYMS = {
    "cpu-cycles": "cycles",
    "branch-instructions": "branches",
    "idle-cycles-frontend": "stalled-cycles-frontend",
    "idle-cycles-backend": "stalled-cycles-backend",
}
# perf's other spellings of each part of a cache event's name (tools/perf/util/parse-events.l).
_CACHES = {
    "L1-dcache": "l1-d|l1d|l1-data",
    "L1-icache": "l1-i|l1i|l1-instruction",
    "LLC": "l2",
    "dTLB": "d-tlb|data-tlb",
    "iTLB": "i-tlb|instruction-tlb",
    "branch": "branches|bpu|btb|bpc",
    "node": "node",
}
_OPERATIONS = {
    "load": "loads|read",
    "store": "stores|write",
    "prefetch": "prefetches|speculative-read|speculative-load",
}
_MISS, _ACCESS = "-(?:misses|miss)", "-(?:refs|reference|ops|access)"


def cache_event(cache: str, operation: str, misses: bool) -> str:
    """As `perf list` writes it."""
    plural = _OPERATIONS[operation].partition("|")[0]
    return f"{cache}-{operation}-misses" if misses else f"{cache}-{plural}"


def _cache_events() -> Iterator[tuple[str, str]]:
    """Each name, and a pattern for its spellings. A missing operation is a load."""
    for cache, other_caches in _CACHES.items():
        for operation, others in _OPERATIONS.items():
            part = f"(?:-(?:{operation}|{others}))" + "?" * (operation == "load")
            for misses, result in (False, f"(?:{_ACCESS})?"), (True, _MISS):
                pattern = f"(?:{cache.lower()}|{other_caches})(?:{part}{result}|{result}{part})"
                yield cache_event(cache, operation, misses), pattern


@functools.cache
def alias_names() -> list[str]:
    tables = [*read_tables()["every"].values()]
    tables += [facts for chip, row in read_rows().items() for _, facts in fact_tables(chip, row)]
    names = dict.fromkeys(name for facts in tables for name in facts.get("events", ()))
    return [*names, *(name for name, _ in _cache_events())]


@functools.cache
def alias_name(typed: str) -> str | None:
    """The usual spelling of a generic name, or None if this is not one."""
    name = _SYNONYMS.get(typed.lower(), typed.lower())
    if name in alias_names():
        return name
    if "-" not in name:
        return None
    return next((each for each, pattern in _cache_events() if re.fullmatch(pattern, name)), None)


def generic_events(processor: Processor) -> Mapping[str, Event]:
    """Its events by their generic names."""
    return {} if processor.only_libpfm else _GenericEvents(processor)


class _GenericEvents(Mapping[str, Event]):
    """Reads a processor's table only when one of its events is asked for."""

    def __init__(self, processor: Processor) -> None:
        self._processor = processor

    def __getitem__(self, name: str) -> Event:
        usual = alias_name(name)
        if usual and (event := _generic_event(self._processor, usual)):
            return event
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in alias_names() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@functools.cache
def _generic_event(processor: Processor, name: str) -> Event | None:
    if not (values := processor.facts.events.get(name) or _cache_row(processor, name)):
        return None
    row = Table(values, ROWS_FILE, {})
    listed = next(filter(None, map(processor.makers_events.get, row.strings("listed"))), None)
    return _event(processor, read_event(name, row), row, listed) if listed or "listed" not in row else None


def _cache_row(processor: Processor, name: str) -> dict[str, int]:
    if not (listed := load_table(CACHE_TABLE).get(f"{processor.facts.caches}.{name}".upper())):
        return {}
    second = {"second": listed.msr_value} if listed.msr_value else {}
    return {"select": listed.codes[0], "mask": listed.umasks[0]} | second


def _event(processor: Processor, own: Event, row: Table, listed: ListedEvent | None) -> Event:
    """What the row does not say comes from the processor's list and constraints."""
    code, name = own.code | (listed.value if listed else 0), row.get("name", str, "")
    table, layout = processor.makers_events, processor.layout
    limits = constraints_for(processor, table, code, listed, name.partition(":")[0])
    general = GENERAL_COUNTERS if limits.general is None else limits.general
    return replace(
        own,
        code=code,
        general=own.general if "counters" in row else list(general),
        fixed=limits.fixed,
        counts=row.get("counts", str, limits.counts or "unknown"),
        precise=limits.precise,
        alone=limits.alone,
        pebs_counters=limits.pebs_counters,
        decoded=listed_name(table, layout, code, own.second, listed) or name,
    )
