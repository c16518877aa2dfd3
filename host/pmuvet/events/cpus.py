"""Finds the processor that `--cpu` or an event string names."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.base.errors import unknown
from pmuvet.events import libpfm
from pmuvet.events.model import EventError, UnknownEvent
from pmuvet.processors.catalogue import Processor, find_processor, processor_names, select
from pmuvet.processors.event_files import CORE_UNITS, added_to, read_units, units_for

_LINE_OF_UNIT = {"cpu_core": "core", "cpu_atom": "atom"}


@functools.cache
def find_cpu(typed: str) -> Processor:
    if found := find_processor(typed) or libpfm.processor_of_table(typed.lower()):
        return found
    choices = [*processor_names(), "or a core PMU name of libpfm4, such as amd64_k7"]
    raise EventError(str(unknown("CPU", typed, choices)))


def with_files(cpu: Processor, paths: Sequence[Path]) -> Processor:
    for path in paths:
        table = added_to(cpu.events_table, cpu.layout, read_units(path), units_for(cpu))
        if table is cpu.events_table:
            raise EventError(f"{path}: none of its events is for {cpu.name}")
        cpu = replace(cpu, users_events=table)
    return cpu


def core_named(processor: Processor, pmu: str) -> Processor:
    """The kind of core on the same chip that a string's PMU names, or else this one."""
    other = None if not pmu or pmu in CORE_UNITS else find_processor(pmu)
    unit = other.unit if other and other.chip == processor.chip else pmu
    return processor.sibling(unit) or processor


def require_pmu(cpu: Processor, pmu: str, text: str) -> None:
    """Raises unless a string that names this PMU is for this processor."""
    if pmu in ("", "cpu", "perf", cpu.name) or libpfm.is_table_of(cpu, pmu):
        return
    if pmu in CORE_UNITS:
        if pmu == cpu.unit or (cpu.unit == "cpu" and cpu.line == _LINE_OF_UNIT.get(pmu)):
            return
        raise UnknownEvent(f"{text!r} is for the cores that perf calls {pmu}, and {cpu.name} is not one")
    other = find_processor(pmu)
    if not (other and (cpu.name in select(other.name) or cpu.core_name == other.core_name)):
        raise UnknownEvent(f"{text!r} names the PMU {pmu!r}, but that of {cpu.name} is {cpu.pmu or cpu.name}")
