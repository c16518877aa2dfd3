"""A processor's constraints, with what libpfm4 and perf's modifiers add to them."""

from dataclasses import replace

from pmuvet.events import libpfm
from pmuvet.events.model import Resolved
from pmuvet.events.syntax import HIGHEST_PRECISION, Parts
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.constraints import Constraints, constraints_for
from pmuvet.processors.generic import GENERAL_COUNTERS, Event


def limits_of(cpu: Processor, found: Resolved, parts: Parts, qualified: str | None) -> Constraints:
    """Of the event as it was typed. `qualified` is the value's name, if it has one."""
    code, table = cpu.layout.without_levels(found.value), cpu.events_table
    alias = generic_events(cpu)[found.alias] if found.alias else None
    limits = constraints_for(cpu, table, code, found.listed, found.qualified.partition(":")[0])
    if alias and alias.code == code:
        limits = _of_alias(limits, alias)
    elif cpu.facts.has_pebs and not cpu.table and not found.listed:
        limits = replace(limits, precise=libpfm.is_precise(cpu, qualified))
    if parts.counter is not None:
        allowed = limits.general is None or parts.counter in limits.general
        limits = replace(limits, general=(parts.counter,) if allowed else (), fixed=None)
    limits = replace(limits, alone=limits.alone or parts.alone)
    return _with_precision(cpu, limits, code, parts.precision) if parts.precision else limits


def _of_alias(limits: Constraints, alias: Event) -> Constraints:
    return replace(
        limits,
        general=None if alias.general == list(GENERAL_COUNTERS) else tuple(alias.general),
        counts=None if alias.counts == "unknown" else alias.counts,
        precise=alias.precise,
    )


def _with_precision(cpu: Processor, limits: Constraints, code: int, precision: int) -> Constraints:
    """As in the `get_event_constraints` functions of Linux's Intel driver."""
    events = generic_events(cpu)
    if "prec-dist" in events and code == events["instructions"].code:
        # Linux samples instructions with PEBS even where Intel's list does not offer it.
        limits = replace(limits, precise=True)
        if precision == HIGHEST_PRECISION and not events["prec-dist"].general:
            return replace(limits, general=())
    if precision == HIGHEST_PRECISION and limits.pdist_counters:
        usable = (n for n in limits.pdist_counters if limits.general is None or n in limits.general)
        return replace(limits, general=tuple(usable))
    return limits
