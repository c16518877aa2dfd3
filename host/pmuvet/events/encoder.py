"""From an event string to its register, its second MSR and its counters."""

from collections.abc import Iterator
from contextlib import suppress

from pmuvet.events import libpfm
from pmuvet.events.cpus import require_pmu
from pmuvet.events.decoder import decode_on
from pmuvet.events.model import Encoding, EventError, NoLibrary, Resolved
from pmuvet.events.modifiers import modifiers_of, qualify
from pmuvet.events.placement import limits_of
from pmuvet.events.raw import raw_name
from pmuvet.events.resolver import resolve
from pmuvet.events.syntax import HIGHEST_PRECISION, Parts, parse
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.constraints import Constraints, second_register
from pmuvet.processors.naming import listed_name
from pmuvet.processors.registers import AMD, INTEL, NETBURST, SIBLING_LEVELS

_PLMS = ("u", "k", "uk", "ku")


def encode_on(cpu: Processor, text: str, plm: str, strict: bool = False) -> Encoding:
    if plm not in _PLMS:
        raise EventError(f"unknown privilege level {plm!r}; choose from: u, k, uk")
    parts, layout = parse(text), cpu.layout
    require_pmu(cpu, parts.pmu, text)
    found = resolve(cpu, parts, plm, strict)
    code = cpu.layout.without_levels(found.value)
    name = _name(cpu, found, code)
    known = found.qualified or _qualified(cpu, found, name)
    limits = limits_of(cpu, found, parts, known)
    plan_value = found.value & ~layout.driver_bits
    if layout is NETBURST and not _names_threads(plan_value):
        plan_value &= ~SIBLING_LEVELS
    qualified = known or raw_name(cpu, found.value).qualified
    if not known and found.second is not None:
        qualified += f":config1={found.second:#x}"
    sampled_as = _sampled_as(cpu, code, parts.precision)
    return Encoding(
        typed=text,
        qualified=qualified,
        value=found.value,
        fields=layout.split(found.value),
        plan_value=plan_value,
        general=limits.general,
        fixed=limits.fixed,
        alone=limits.alone,
        precise=limits.precise,
        counts=limits.counts,
        extra=_extra(cpu, found),
        notes=(
            *cpu.event_notes,
            *found.notes,
            *_notes(cpu, found, name),
            *_precision_note(cpu, parts, limits, sampled_as),
        ),
        cpu=cpu.name,
        name=name,
        alias=found.alias,
        pebs_counters=limits.pebs_counters,
        precision=parts.precision,
        period=parts.period,
        sampled_as=sampled_as,
        errata=limits.errata,
        description=found.listed.description if found.listed else "",
    )


def _name(cpu: Processor, found: Resolved, code: int) -> str:
    alias = generic_events(cpu)[found.alias] if found.alias else None
    if alias and (alias.code, alias.second) == (code, found.second):
        return alias.decoded
    chosen = found.listed and listed_name(cpu.events_table, cpu.layout, code, found.second, found.listed)
    return chosen or listed_name(cpu.events_table, cpu.layout, code, found.second) or ""


def _qualified(cpu: Processor, found: Resolved, name: str) -> str | None:
    """A name that says all that the value does and no more. A generic name needs no library for it."""
    if _unset_msr(cpu, found):
        return None
    if cpu.pmu and found.second is None and not found.alias:
        with suppress(NoLibrary):
            if theirs := libpfm.sole_name(cpu, decode_on(cpu, found.value)):
                return theirs
    modifiers = modifiers_of(cpu) if cpu.events_table or not found.alias else ()
    return qualify(cpu.layout, name, found.value, modifiers) if name else None


def _unset_msr(cpu: Processor, found: Resolved) -> int | None:
    """The second MSR that a listed event needs, if the string gives it no value."""
    is_open = found.second is None and cpu.events_table and cpu.layout is INTEL
    return second_register(found.value, cpu.events_table) if is_open else None


def _extra(cpu: Processor, found: Resolved) -> dict[int, int]:
    if found.second is None:
        return {}
    own = found.listed.alternatives[0][1] if found.listed else None
    msr = own or second_register(found.value, cpu.events_table) or second_register(found.value)
    return {msr: found.second} if msr else {}


def _sampled_as(cpu: Processor, code: int, precision: int) -> str | None:
    if precision and cpu.facts.pebs_cycles and code == generic_events(cpu)["cycles"].code:
        return f"r{cpu.facts.pebs_cycles[precision == HIGHEST_PRECISION]:x}"
    return None


def _notes(cpu: Processor, found: Resolved, name: str) -> Iterator[str]:
    if not found.value & cpu.layout.level_bits:
        yield "neither u nor k is set, so the event counts nothing"
    if cpu.layout is NETBURST and found.qualified.startswith("replay_event"):
        yield "replay_event counts what MSRs 0x3f1 and 0x3f2 tag, and this value does not set them"
    if msr := _unset_msr(cpu, found):
        yield f"this event also depends on MSR {msr:#x}; give its value as config1"
    if found.alias and cpu.events_table and not name:
        yield f"this is Linux's code for {found.alias}, and the maker's list has no name for it"


def _precision_note(
    cpu: Processor, parts: Parts, limits: Constraints, sampled_as: str | None
) -> Iterator[str]:
    if sampled_as:
        yield f"to sample with this precision, Linux programs {sampled_as} in its place"
    elif parts.precision and cpu.layout is AMD:
        yield "on AMD, perf takes precise samples with IBS, and not with a counter"
    elif parts.precision and not limits.precise:
        yield "p asks for PEBS, which this event is not listed for"


def _names_threads(value: int) -> bool:
    """Whether a NetBurst value treats the two threads differently, as only a raw form can."""
    return any(
        NETBURST.get(value, own) != NETBURST.get(value, other) for own, other in NETBURST.levels.values()
    )
