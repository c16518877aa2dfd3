"""From a processor's name to its tables of events and its register layout."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pmuvet.base.errors import unknown
from pmuvet.events import libpfm
from pmuvet.events.model import EventError, NoLibrary, UnknownEvent
from pmuvet.processors.catalogue import Processor, find_processor, processor_names, select
from pmuvet.processors.event_files import CORE_UNITS, added_to, read_units, units_for
from pmuvet.processors.event_lists import NO_EVENTS, EventTable
from pmuvet.processors.registers import AMD, INTEL, NETBURST, Layout
from pmuvet.processors.rules import OPTIONAL_FIELDS

ARCHITECTURAL = "ix86arch"

_LINE_OF_UNIT = {"cpu_core": "core", "cpu_atom": "atom"}


@dataclass(frozen=True)
class EventSource:
    name: str
    pmu: str | None
    """libpfm4's name for its table."""
    layout: Layout
    notes: tuple[str, ...] = ()
    table: EventTable = NO_EVENTS
    """The maker's events, and the user's."""
    processor: Processor | None = field(default=None, compare=False)
    """None for a chip that only libpfm4 knows."""

    def has(self, name: str) -> bool:
        """Whether its event select may have this field."""
        return not self.processor or self.processor.is_among(OPTIONAL_FIELDS.get(name, ()))


def cpu_of(processor: Processor) -> EventSource:
    notes = []
    if not processor.known:
        notes.append("pmuvet does not know this model: only the events that all have are named")
    elif not processor.table and not processor.pmu:
        notes.append(f"pmuvet has no list of {processor.label}'s events")
    hints = () if processor.users_events else tuple(f"{note}; --event-table adds more" for note in notes)
    return EventSource(
        processor.name, processor.pmu, processor.layout, hints, processor.events_table, processor
    )


@functools.cache
def find_cpu(typed: str) -> EventSource:
    name = typed.lower()
    if processor := find_processor(name):
        return cpu_of(processor)
    try:
        if name in libpfm.core_pmus():
            layout = NETBURST if name.startswith("netburst") else AMD if name.startswith("amd64") else INTEL
            return EventSource(name, name, layout)
    except NoLibrary:
        pass
    choices = [*processor_names(), "or a core PMU name of libpfm4, such as amd64_k7"]
    raise EventError(str(unknown("CPU", typed, choices)))


def with_files(cpu: EventSource, paths: Sequence[Path]) -> EventSource:
    for path in paths:
        table = added_to(cpu.table, cpu.layout, read_units(path), units_for(cpu.processor))
        if table is cpu.table:
            raise EventError(f"{path}: none of its events is for {cpu.name}")
        cpu = replace(cpu, table=table, notes=())
    return cpu


def core_named(processor: Processor, pmu: str) -> Processor:
    """The kind of core on the same chip that a string's PMU names, or else this one."""
    other = None if not pmu or pmu in CORE_UNITS else find_processor(pmu)
    unit = other.unit if other and other.chip == processor.chip else pmu
    return processor.sibling(unit) or processor


def require_pmu(cpu: EventSource, pmu: str, text: str) -> None:
    """Raises unless a string that names this PMU is for this processor."""
    own = cpu.processor
    if pmu in ("", "cpu", "perf", cpu.pmu, cpu.name) or (pmu == ARCHITECTURAL and cpu.layout is INTEL):
        return
    if pmu in CORE_UNITS:
        if own and (pmu == own.unit or (own.unit == "cpu" and own.line == _LINE_OF_UNIT.get(pmu))):
            return
        raise UnknownEvent(f"{text!r} is for the cores that perf calls {pmu}, and {cpu.name} is not one")
    other = find_processor(pmu)
    if not (own and other and (own.name in select(other.name) or own.core_name == other.core_name)):
        raise UnknownEvent(f"{text!r} names the PMU {pmu!r}, but that of {cpu.name} is {cpu.pmu or cpu.name}")
