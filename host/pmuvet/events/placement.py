"""A processor's constraints, with what libpfm4 and perf's modifiers add to them."""

from dataclasses import replace

from pmuvet.events.cpus import EventSource
from pmuvet.events.model import NoLibrary
from pmuvet.events.syntax import HIGHEST_PRECISION, Parts
from pmuvet.events.tables import Found, events_of, names_in
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.constraints import Constraints, constraints_for, rules_of
from pmuvet.processors.generic import GENERAL_COUNTERS, Event
from pmuvet.processors.registers import NETBURST


def constraints_of(cpu: EventSource, value: int, qualified: str | None, typed_name: bool) -> Constraints:
    """`qualified` is the value's name in libpfm4, if it has one; `typed_name` says that the user chose it."""
    name = names_in(qualified)[0] if qualified and typed_name else None
    limits = constraints_for(cpu.processor, cpu.pmu, cpu.layout, cpu.table, value, None, name)
    has_list = cpu.processor and cpu.processor.table
    if has_list or cpu.layout is NETBURST or rules_of(cpu.processor, cpu.pmu, cpu.layout).pebs != "table":
        return limits
    return replace(limits, precise=_listed_as_precise(cpu, qualified))


def _listed_as_precise(cpu: EventSource, qualified: str | None) -> bool:
    if qualified is None:
        return True
    event, *names = (name.upper() for name in names_in(qualified))
    try:
        entry = events_of(cpu)[event]
    except (KeyError, NoLibrary):
        return True
    masks = [entry.masks[name] for name in names if name in entry.masks]
    return all(mask.precise for mask in masks) if masks else entry.precise or bool(names)


def limits_of(cpu: EventSource, found: Found, parts: Parts, qualified: str | None) -> Constraints:
    """Of the event as it was typed."""
    layout, processor = cpu.layout, cpu.processor
    code = cpu.layout.without_levels(found.value)
    alias = generic_events(processor)[found.alias] if processor and found.alias else None
    if alias and alias.code == code:
        limits = _of_alias(constraints_for(processor, cpu.pmu, layout, cpu.table, code), alias)
    elif found.listed:
        limits = constraints_for(processor, cpu.pmu, layout, cpu.table, code, found.listed)
    else:
        limits = constraints_of(cpu, code, qualified, typed_name=bool(found.qualified))
    if parts.counter is not None:
        allowed = limits.general is None or parts.counter in limits.general
        limits = replace(limits, general=(parts.counter,) * allowed, fixed=None)
    limits = replace(limits, alone=limits.alone or parts.alone)
    return _with_precision(cpu, limits, code, parts.precision) if parts.precision else limits


def _of_alias(limits: Constraints, alias: Event) -> Constraints:
    return replace(
        limits,
        general=None if alias.general == list(GENERAL_COUNTERS) else tuple(alias.general),
        counts=None if alias.counts == "unknown" else alias.counts,
        precise=alias.precise,
    )


def _with_precision(cpu: EventSource, limits: Constraints, code: int, precision: int) -> Constraints:
    """As in the `get_event_constraints` functions of Linux's Intel driver."""
    events = generic_events(cpu.processor) if cpu.processor else {}
    if "prec-dist" in events and code == events["instructions"].code:
        # Linux samples instructions with PEBS even where Intel's list does not offer it.
        limits = replace(limits, precise=True)
        if precision == HIGHEST_PRECISION and not events["prec-dist"].general:
            return replace(limits, general=())
    if precision == HIGHEST_PRECISION and limits.pdist_counters:
        usable = (n for n in limits.pdist_counters if limits.general is None or n in limits.general)
        return replace(limits, general=tuple(usable))
    return limits
