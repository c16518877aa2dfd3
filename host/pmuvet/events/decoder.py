"""From a register's value to a name: libpfm4's if it has one that holds, or else the maker's."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from pmuvet.events import libpfm
from pmuvet.events.model import Decoding, EventError, Resolved
from pmuvet.events.modifiers import level_words, modifiers_of, qualify
from pmuvet.events.raw import raw_name
from pmuvet.events.resolver import resolve
from pmuvet.events.syntax import RAW, parse
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_lists import architectural_table
from pmuvet.processors.naming import any_listed_name, listed_name, same_unit_mask


@functools.cache
def decode_on(cpu: Processor, value: int, second: int | None = None) -> Decoding:
    """`second` is the value of the event's second MSR, if that is known."""
    theirs = libpfm.decode(cpu, value)
    # The maker may give libpfm4's name another code.
    if cpu.events_table and not all(
        _encodes_to(cpu, text, value, theirs.unnamed) for text in (theirs.shortest, theirs.qualified)
    ):
        theirs = raw_name(cpu, value)
    best, ours = theirs, _from_list(cpu, value, second)
    is_raw = RAW.fullmatch(theirs.shortest.partition(":")[0])
    if ours and (is_raw or second is not None or ours.unnamed.bit_count() < theirs.unnamed.bit_count()):
        best = ours
    elif second is not None:
        best = raw_name(cpu, value, (f"no listed event has this value and {second:#x} in a second MSR",))
    exact = cpu.events_table.with_code(cpu.layout.code(value)).get(cpu.layout.without_levels(value), [])
    names = (each.name for each in exact if second is None or (each.msrs and each.msr_value == second))
    return replace(best, listed=tuple(names))


def _encodes_to(cpu: Processor, text: str, value: int, unnamed: int) -> Resolved | None:
    try:
        found = resolve(cpu, parse(text), "u", False)
    except EventError:
        return None
    return None if (found.value ^ value) & ~cpu.layout.driver_bits & ~unnamed else found


def _from_list(cpu: Processor, value: int, second: int | None) -> Decoding | None:
    layout = cpu.layout
    code = value & (layout.event_bits | layout.bits(*filter(cpu.has_field, layout.modifiers.values())))
    unnamed = cpu.layout.without_levels(value) & ~code
    for name in filter(None, _names(cpu, code, second)):
        shortest = ":".join([name, *level_words(layout, value)])
        if found := _encodes_to(cpu, shortest, value, unnamed):
            notes = cpu.event_notes
            if second is None and found.second is not None:
                why = "whose value may make it another event; give that with --second"
                notes += (f"{name} also needs a second MSR, {why}",)
            return Decoding(
                shortest, qualify(layout, name, value, modifiers_of(cpu)), layout.split(value), unnamed, notes
            )
    return None


def _names(cpu: Processor, code: int, second: int | None) -> Iterator[str | None]:
    if second is not None:
        yield listed_name(cpu.events_table, cpu.layout, code, second)
        return
    yield any_listed_name(cpu.events_table, cpu.layout, code)
    if cpu.has_architectural_events:
        table = architectural_table()
        for event in same_unit_mask(table, cpu.layout, code):
            yield listed_name(table, cpu.layout, code, None, event)
