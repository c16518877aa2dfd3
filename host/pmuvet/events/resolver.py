"""Finds what an event string means on a processor: a raw value, a generic name, the maker's or libpfm4's."""

from dataclasses import replace

from pmuvet.events import libpfm
from pmuvet.events.cpus import EventSource
from pmuvet.events.listed import Named, find_exactly, find_loosely
from pmuvet.events.model import EventError, NoLibrary, UnknownEvent
from pmuvet.events.modifiers import (
    LEVELS,
    is_modifier,
    not_wired,
    plain_modifiers,
    ranges,
    ranges_with_second_register,
    read_modifiers,
    spread_levels,
)
from pmuvet.events.named import encode_named, real_event
from pmuvet.events.raw import encode_raw
from pmuvet.events.suggestions import unknown_name
from pmuvet.events.syntax import RAW, Parts
from pmuvet.events.tables import Found, events_of
from pmuvet.processors.aliases import alias_name, generic_events
from pmuvet.processors.constraints import second_register
from pmuvet.processors.event_lists import ListedEvent, architectural_table
from pmuvet.processors.registers import INTEL

_LOAD_LATENCY = 0x3F6
_ORDER = ("e", "i", "c", "h")


def resolve(cpu: EventSource, parts: Parts, plm: str, strict: bool) -> Found:
    """`qualified` is empty unless a name says all of the value."""
    head, *rest = parts.words
    if not head or RAW.fullmatch(head):
        found = _raw(cpu, parts, plm)
    else:
        alias = alias_name(head) if cpu.processor and head.upper() not in cpu.table else None
        found = _alias(cpu, alias, rest, plm, strict) if alias else _name(cpu, parts, plm, strict)
        if parts.terms:
            value = _encode(cpu, f"cpu/config={found.value},{','.join(parts.terms)}/", "")
            listed = None if (value ^ found.value) & cpu.layout.event_bits else found.listed
            found = replace(found, value=value, qualified="", listed=listed)
    is_wide = cpu.layout is INTEL and INTEL.get(found.value, "umask2")
    if is_wide and not cpu.has("umask2") and any(term.startswith("umask") for term in parts.terms):
        raise UnknownEvent(f"{cpu.name} has no second unit mask, so umask takes a value in the range 0..255")
    if parts.second is None or parts.second == found.second:
        return found
    if found.second is None and not (cpu.layout is INTEL and second_register(found.value, cpu.table)):
        if parts.second:
            raise UnknownEvent(f"on {cpu.name}, this event has no second MSR to take {parts.second:#x}")
        return found
    return replace(found, second=parts.second, qualified="")


def qualify(cpu: EventSource, stem: str, value: int) -> str:
    """Spells out the levels and every modifier."""
    layout = cpu.layout
    settings = {level: layout.counts_at(value, level) for level in "ku"}
    settings |= {name: layout.get(value, layout.modifiers[name]) for name in _modifiers_of(cpu)}
    names = (word for word in stem.split(":") if word.partition("=")[0] not in settings)
    return ":".join([*names, *(f"{name}={setting}" for name, setting in settings.items())])


def _modifiers_of(cpu: EventSource) -> list[str]:
    """In libpfm4's order."""
    names = [name for name, field in cpu.layout.modifiers.items() if cpu.has(field)]
    return sorted(names, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER))


def _encode(cpu: EventSource, text: str, plm: str) -> int:
    value = encode_raw(cpu.layout, text, plm)
    assert value is not None
    return value


def _raw(cpu: EventSource, parts: Parts, plm: str) -> Found:
    head, *rest = parts.words
    modifiers, notes = plain_modifiers(cpu.layout, rest, perf_form=True)
    latency = [word for word in modifiers if word.lower().startswith("ldlat")]
    tail = ":".join(word for word in modifiers if word not in latency)
    if parts.terms or not head:
        terms = [f"config=0x{raw[1]}"] if (raw := RAW.fullmatch(head)) else []
        value = _encode(cpu, f"cpu/{','.join(terms + parts.terms)}/{tail}", plm)
    else:
        value = _encode(cpu, f"{head}:{tail}", plm)
    return Found(value, "", _latency(cpu, value, latency), notes)


def _latency(cpu: EventSource, value: int, words: list[str]) -> int | None:
    takes = cpu.layout is INTEL and second_register(value, cpu.table) == _LOAD_LATENCY
    allowed = {"ldlat": ranges_with_second_register(cpu.layout)["ldlat"]} if takes else ranges(cpu.layout)
    return read_modifiers(words, allowed, f"this event on {cpu.name}").get("ldlat") if words else None


def _modified(cpu: EventSource, base: Found, words: list[str], plm: str, strict: bool) -> Found:
    """`base` has no levels yet, and its `qualified` is the bare name."""
    latency = [word for word in words if word.lower().startswith("ldlat")]
    words = spread_levels([word for word in words if word not in latency])
    wired = [name for name, field in cpu.layout.modifiers.items() if cpu.layout.get(base.value, field)]
    allowed = {
        key: span for key, span in ranges(cpu.layout).items() if key in (*LEVELS, *_modifiers_of(cpu), *wired)
    }
    stem = base.qualified or base.alias or ""
    modifiers = read_modifiers(words, allowed, f"{stem} on {cpu.name}")
    free = not_wired(cpu.layout, stem, base.value, modifiers, strict)
    value = _encode(cpu, ":".join([f"r{base.value:x}", *(f"{key}={n}" for key, n in free.items())]), plm)
    second = _latency(cpu, value, latency) or base.second
    is_whole = base.qualified and second == base.second
    return replace(base, value=value, second=second, qualified=qualify(cpu, stem, value) if is_whole else "")


def _alias(cpu: EventSource, name: str, words: list[str], plm: str, strict: bool) -> Found:
    event = generic_events(cpu.processor).get(name) if cpu.processor else None
    if event is None:
        raise UnknownEvent(f"{cpu.name} has no event {name!r}")
    modifiers, notes = plain_modifiers(cpu.layout, words, perf_form=True)
    return _modified(cpu, Found(event.code, "", event.second, notes, alias=name), modifiers, plm, strict)


def _listed(cpu: EventSource, named: Named, perf_form: bool, plm: str, strict: bool) -> Found:
    event = named.event
    modifiers, notes = plain_modifiers(cpu.layout, named.modifiers, perf_form)
    notes += ("the maker's list marks this name as deprecated",) * event.deprecated
    listed = event if named.is_listed else None
    return _modified(
        cpu, Found(event.value, event.spelling, _second(event), notes, listed), modifiers, plm, strict
    )


def _second(event: ListedEvent) -> int | None:
    return event.msr_value if event.msrs else None


def _name(cpu: EventSource, parts: Parts, plm: str, strict: bool) -> Found:
    words, perf_form = parts.words, parts.perf_form
    if named := find_exactly(cpu.table, cpu.layout, words):
        return _beside_libpfm(cpu, named, parts, plm, strict)
    theirs, refusal = None, None
    try:
        if words[0].upper() in events_of(cpu):
            theirs = _from_libpfm(cpu, words, perf_form, plm, strict)
    except (UnknownEvent, NoLibrary) as error:
        refusal = error
    checked = theirs and _checked(cpu, theirs, plm)
    if theirs and checked and checked.notes == theirs.notes:
        return checked
    if named := find_loosely(cpu.table, cpu.layout, words) or _architectural(cpu, words):
        ours = _listed(cpu, named, perf_form, plm, strict)
        return _noting(cpu, theirs, ours) if theirs else ours
    if checked:
        return checked
    raise refusal if refusal and not cpu.table else unknown_name(cpu, words, refusal)


def _architectural(cpu: EventSource, words: list[str]) -> Named | None:
    if not cpu.processor or cpu.processor.driver != "intel":
        return None
    named = find_exactly(architectural_table(), cpu.layout, words)
    return named and named._replace(is_listed=False)


def _from_libpfm(cpu: EventSource, words: list[str], perf_form: bool, plm: str, strict: bool) -> Found:
    name, *rest = words
    entry = real_event(cpu, events_of(cpu)[name.upper()])
    settings = [word for word in rest if word.upper() not in entry.masks and is_modifier(word)]
    idle = [f"{each}=0" for each in cpu.layout.modifiers if each not in entry.modifiers]
    modifiers, notes = plain_modifiers(cpu.layout, [word for word in settings if word not in idle], perf_form)
    text = ":".join([name, *(word for word in rest if word not in settings), *modifiers])
    found = encode_named(cpu, text, plm, strict)
    return replace(found, notes=found.notes + notes)


def _beside_libpfm(cpu: EventSource, named: Named, parts: Parts, plm: str, strict: bool) -> Found:
    """Where libpfm4 agrees with the maker on a name, its modifiers and its qualified string hold."""
    words, perf_form = [word for word in parts.words if word not in named.modifiers], parts.perf_form
    try:
        theirs = (
            _from_libpfm(cpu, words, perf_form, "u", False) if words[0].upper() in events_of(cpu) else None
        )
    except (EventError, libpfm.Refused):
        theirs = None
    plain = _listed(cpu, named._replace(modifiers=[]), perf_form, "u", False)
    if theirs and (theirs.value, theirs.second) != (plain.value, plain.second):
        found = _listed(cpu, named, perf_form, plm, strict)
        return replace(found, notes=tuple(dict.fromkeys(found.notes + _noting(cpu, theirs, plain).notes)))
    if not theirs or any(word.lower() in ("eq", "eq1", "eq=1") for word in named.modifiers):
        return _listed(cpu, named, perf_form, plm, strict)
    found = _from_libpfm(cpu, [*words, *named.modifiers], perf_form, plm, strict)
    if _checked(cpu, found, plm).notes != found.notes:
        return _listed(cpu, named, perf_form, plm, strict)
    return replace(found, listed=plain.listed)


def _checked(cpu: EventSource, theirs: Found, plm: str) -> Found:
    """libpfm4's alias or default may lead to a name to which the maker gives another code."""
    try:
        named = find_exactly(cpu.table, cpu.layout, theirs.qualified.split(":"))
    except EventError:
        return theirs
    if not named or any(word.startswith("fe_thres") for word in named.modifiers):
        return theirs
    fields = (f"{name}=0" for name in cpu.layout.modifiers)
    unset = {*fields, "ldlat=0"}
    named = named._replace(modifiers=[word for word in named.modifiers if word not in unset])
    ours = _listed(cpu, named, False, plm, False)
    if (ours.value, ours.second) == (theirs.value, theirs.second):
        return replace(theirs, listed=ours.listed)
    return _noting(cpu, theirs, ours)


def _noting(cpu: EventSource, theirs: Found, ours: Found) -> Found:
    """Adds a note if libpfm4 differs."""

    def spell(found: Found) -> str:
        second = "" if found.second is None else f" with {found.second:#x} in its second MSR"
        return f"r{cpu.layout.without_levels(found.value):04x}{second}"

    if spell(theirs) == spell(ours):
        return ours
    return replace(
        ours, notes=(*ours.notes, f"libpfm4 gives {spell(theirs)}; the maker's {spell(ours)} is used")
    )
