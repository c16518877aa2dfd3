"""From a register's value to a name: libpfm4's if it has one that holds, or else the maker's."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from pmuvet.events.cpus import EventSource
from pmuvet.events.model import Decoding, EventError, NoLibrary
from pmuvet.events.resolver import qualify, resolve
from pmuvet.events.reverse import level_words, name_value, raw_name
from pmuvet.events.syntax import RAW, parse
from pmuvet.events.tables import Found
from pmuvet.processors.event_lists import architectural_table
from pmuvet.processors.naming import any_listed_name, listed_name, same_unit_mask


@functools.cache
def decode_on(cpu: EventSource, value: int, second: int | None = None) -> Decoding:
    """`second` is the value of the event's second MSR, if that is known."""
    try:
        theirs = name_value(cpu, value)
    except NoLibrary as error:
        theirs = raw_name(cpu, value, () if cpu.table else (str(error),))
    # The maker may give libpfm4's name another code.
    if cpu.table and not all(
        _proof(cpu, text, value, theirs.unnamed) for text in (theirs.shortest, theirs.qualified)
    ):
        theirs = raw_name(cpu, value)
    best, ours = theirs, _from_list(cpu, value, second)
    is_raw = RAW.fullmatch(theirs.shortest.partition(":")[0])
    if ours and (is_raw or second is not None or ours.unnamed.bit_count() < theirs.unnamed.bit_count()):
        best = ours
    elif second is not None:
        best = raw_name(cpu, value, (f"no listed event has this value and {second:#x} in a second MSR",))
    exact = cpu.table.with_code(cpu.layout.code(value)).get(cpu.layout.without_levels(value), [])
    names = (each.name for each in exact if second is None or (each.msrs and each.msr_value == second))
    return replace(best, listed=tuple(names))


def _proof(cpu: EventSource, text: str, value: int, unnamed: int) -> Found | None:
    try:
        found = resolve(cpu, parse(text), "u", False)
    except EventError:
        return None
    return None if (found.value ^ value) & ~cpu.layout.driver_bits & ~unnamed else found


def _from_list(cpu: EventSource, value: int, second: int | None) -> Decoding | None:
    layout = cpu.layout
    code = value & (layout.event_bits | layout.bits(*filter(cpu.has, layout.modifiers.values())))
    unnamed = cpu.layout.without_levels(value) & ~code
    for name in filter(None, _names(cpu, code, second)):
        shortest = ":".join([name, *level_words(layout, value)])
        if found := _proof(cpu, shortest, value, unnamed):
            doubt = "a second MSR, whose value may make it another event; give that with --second"
            notes = (f"{name} also needs {doubt}",) * (second is None and found.second is not None)
            return Decoding(
                shortest, qualify(cpu, name, value), layout.split(value), unnamed, cpu.notes + notes
            )
    return None


def _names(cpu: EventSource, code: int, second: int | None) -> Iterator[str | None]:
    if second is not None:
        yield listed_name(cpu.table, cpu.layout, code, second)
        return
    yield any_listed_name(cpu.table, cpu.layout, code)
    if cpu.processor and cpu.processor.driver == "intel":
        table = architectural_table()
        for event in same_unit_mask(table, cpu.layout, code):
            yield listed_name(table, cpu.layout, code, None, event)
