"""Finds what an event string means on a processor: a raw value, a generic name, the maker's or libpfm4's."""

from dataclasses import replace

from pmuvet.events import libpfm
from pmuvet.events.listed import ListMatch, find_exactly, find_loosely
from pmuvet.events.model import EventError, NoLibrary, Resolved, UnknownEvent
from pmuvet.events.modifiers import (
    LEVELS,
    is_modifier,
    modifiers_of,
    not_wired,
    plain_modifiers,
    qualify,
    ranges,
    ranges_with_second_register,
    read_modifiers,
    spread_levels,
)
from pmuvet.events.raw import encode_raw, read_terms
from pmuvet.events.suggestions import missing_mask, unknown_event, unknown_mask
from pmuvet.events.syntax import RAW, Parts
from pmuvet.processors.aliases import alias_name, alias_names, generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.constraints import second_register
from pmuvet.processors.event_lists import ListedEvent, architectural_table
from pmuvet.processors.registers import INTEL, REGISTER_BITS

_LOAD_LATENCY = 0x3F6


def resolve(cpu: Processor, parts: Parts, plm: str, strict: bool) -> Resolved:
    """`qualified` is empty unless a name says all of the value."""
    head, *rest = parts.words
    if not head or RAW.fullmatch(head):
        found = _raw(cpu, parts, plm)
    else:
        alias = alias_name(head) if not cpu.only_libpfm and head.upper() not in cpu.events_table else None
        found = _alias(cpu, alias, rest, plm, strict) if alias else _name(cpu, parts, plm, strict)
        if parts.terms:
            value = encode_raw(
                cpu.layout, read_terms(cpu.layout, [f"config={found.value}", *parts.terms]), [], ""
            )
            listed = None if (value ^ found.value) & cpu.layout.event_bits else found.listed
            found = replace(found, value=value, qualified="", listed=listed)
    is_wide = cpu.layout is INTEL and INTEL.get(found.value, "umask2")
    if is_wide and not cpu.has_field("umask2") and any(term.startswith("umask") for term in parts.terms):
        raise UnknownEvent(f"{cpu.name} has no second unit mask, so umask takes a value in the range 0..255")
    if parts.second is None or parts.second == found.second:
        return found
    if found.second is None and not (cpu.layout is INTEL and second_register(found.value, cpu.events_table)):
        if parts.second:
            raise UnknownEvent(f"on {cpu.name}, this event has no second MSR to take {parts.second:#x}")
        return found
    return replace(found, second=parts.second, qualified="")


def _raw(cpu: Processor, parts: Parts, plm: str) -> Resolved:
    head, *rest = parts.words
    modifiers, notes = plain_modifiers(cpu.layout, rest, perf_form=True)
    latency = [word for word in modifiers if word.lower().startswith("ldlat")]
    raw = RAW.fullmatch(head)
    code = int(raw[1], 16) if raw else 0
    if code >> REGISTER_BITS:
        raise EventError(f"{head!r} has more than {REGISTER_BITS} bits")
    if parts.terms or not raw:
        code = read_terms(cpu.layout, [f"config={code}", *parts.terms] if raw else parts.terms)
    value = encode_raw(cpu.layout, code, [word for word in modifiers if word not in latency], plm)
    return Resolved(value, "", _latency(cpu, value, latency), notes)


def _latency(cpu: Processor, value: int, words: list[str]) -> int | None:
    takes = cpu.layout is INTEL and second_register(value, cpu.events_table) == _LOAD_LATENCY
    allowed = {"ldlat": ranges_with_second_register(cpu.layout)["ldlat"]} if takes else ranges(cpu.layout)
    return read_modifiers(words, allowed, f"this event on {cpu.name}").get("ldlat") if words else None


def _modified(cpu: Processor, base: Resolved, words: list[str], plm: str, strict: bool) -> Resolved:
    """`base` has no levels yet, and its `qualified` is the bare name."""
    latency = [word for word in words if word.lower().startswith("ldlat")]
    words = spread_levels([word for word in words if word not in latency])
    wired = [name for name, field in cpu.layout.modifiers.items() if cpu.layout.get(base.value, field)]
    allowed = {
        key: span for key, span in ranges(cpu.layout).items() if key in (*LEVELS, *modifiers_of(cpu), *wired)
    }
    stem = base.qualified or base.alias or ""
    modifiers = read_modifiers(words, allowed, f"{stem} on {cpu.name}")
    free = not_wired(cpu.layout, stem, base.value, modifiers, strict)
    value = encode_raw(cpu.layout, base.value, [f"{key}={n}" for key, n in free.items()], plm)
    second = _latency(cpu, value, latency) or base.second
    is_whole = base.qualified and second == base.second
    qualified = qualify(cpu.layout, stem, value, modifiers_of(cpu)) if is_whole else ""
    return replace(base, value=value, second=second, qualified=qualified)


def _alias(cpu: Processor, name: str, words: list[str], plm: str, strict: bool) -> Resolved:
    event = generic_events(cpu).get(name)
    if event is None:
        raise UnknownEvent(f"{cpu.name} has no event {name!r}")
    modifiers, notes = plain_modifiers(cpu.layout, words, perf_form=True)
    return _modified(cpu, Resolved(event.code, "", event.second, notes, alias=name), modifiers, plm, strict)


def _listed(cpu: Processor, named: ListMatch, perf_form: bool, plm: str, strict: bool) -> Resolved:
    event = named.event
    modifiers, notes = plain_modifiers(cpu.layout, named.modifiers, perf_form)
    if event.deprecated:
        notes += ("the maker's list marks this name as deprecated",)
    listed = event if named.is_listed else None
    return _modified(
        cpu, Resolved(event.value, event.spelling, _second(event), notes, listed), modifiers, plm, strict
    )


def _second(event: ListedEvent) -> int | None:
    return event.msr_value if event.msrs else None


def _name(cpu: Processor, parts: Parts, plm: str, strict: bool) -> Resolved:
    words, perf_form = parts.words, parts.perf_form
    if named := find_exactly(cpu.events_table, cpu.layout, words):
        return _beside_libpfm(cpu, named, parts, plm, strict)
    theirs, refusal = None, None
    try:
        theirs = libpfm.encode(cpu, words, perf_form, plm, strict)
    except (UnknownEvent, NoLibrary) as error:
        refusal = error
    checked = theirs and _checked(cpu, theirs, plm)
    if theirs and checked and checked.notes == theirs.notes:
        return checked
    if named := find_loosely(cpu.events_table, cpu.layout, words) or _architectural(cpu, words):
        ours = _listed(cpu, named, perf_form, plm, strict)
        return _noting(cpu, theirs, ours) if theirs else ours
    if checked:
        return checked
    raise refusal if refusal and not cpu.events_table else _unknown_name(cpu, words, refusal)


def _unknown_name(cpu: Processor, words: list[str], refusal: EventError | None) -> EventError:
    """`refusal` is libpfm4's, if it was asked."""
    name, *rest = words
    key, families, has_library = name.upper(), cpu.events_table.families, not isinstance(refusal, NoLibrary)
    notes = cpu.event_notes if has_library else (str(refusal),)
    names = [*(libpfm.event_names(cpu) if has_library else ()), *families]
    if key not in map(str.upper, names):
        return unknown_event(cpu, name, names if cpu.only_libpfm else [*names, *alias_names()], notes)
    theirs = libpfm.unit_masks(cpu, key) if has_library else []
    masks = list(dict.fromkeys([*families.get(key, ()), *map(str.upper, theirs)]))
    if strays := [word for word in rest if not is_modifier(word) and word.upper() not in masks]:
        return unknown_mask(cpu, key, ".".join(strays), masks, notes)
    return refusal or missing_mask(cpu, key, masks)


def _architectural(cpu: Processor, words: list[str]) -> ListMatch | None:
    if not cpu.has_architectural_events:
        return None
    named = find_exactly(architectural_table(), cpu.layout, words)
    return named and named._replace(is_listed=False)


def _beside_libpfm(cpu: Processor, named: ListMatch, parts: Parts, plm: str, strict: bool) -> Resolved:
    """Where libpfm4 agrees with the maker on a name, its modifiers and its qualified string hold."""
    words, perf_form = [word for word in parts.words if word not in named.modifiers], parts.perf_form
    try:
        theirs = libpfm.encode(cpu, words, perf_form, "u", False)
    except EventError:
        theirs = None
    plain = _listed(cpu, named._replace(modifiers=[]), perf_form, "u", False)
    if theirs and (theirs.value, theirs.second) != (plain.value, plain.second):
        found = _listed(cpu, named, perf_form, plm, strict)
        return replace(found, notes=tuple(dict.fromkeys(found.notes + _noting(cpu, theirs, plain).notes)))
    modified = theirs and libpfm.encode(cpu, [*words, *named.modifiers], perf_form, plm, strict)
    if not modified or _checked(cpu, modified, plm).notes != modified.notes:
        return _listed(cpu, named, perf_form, plm, strict)
    return replace(modified, listed=plain.listed)


def _checked(cpu: Processor, theirs: Resolved, plm: str) -> Resolved:
    """libpfm4's alias or default may lead to a name to which the maker gives another code."""
    try:
        named = find_exactly(cpu.events_table, cpu.layout, theirs.qualified.split(":"))
    except EventError:
        return theirs
    if not named or any(word.startswith("fe_thres") for word in named.modifiers):
        return theirs
    unset = [f"{name}=0" for name in cpu.layout.modifiers]
    named = named._replace(modifiers=[word for word in named.modifiers if word not in unset])
    ours = _listed(cpu, named, False, plm, False)
    if (ours.value, ours.second) == (theirs.value, theirs.second):
        return replace(theirs, listed=ours.listed)
    return _noting(cpu, theirs, ours)


def _noting(cpu: Processor, theirs: Resolved, ours: Resolved) -> Resolved:
    """Adds a note if libpfm4 differs."""

    def spell(found: Resolved) -> str:
        second = "" if found.second is None else f" with {found.second:#x} in its second MSR"
        return f"r{cpu.layout.without_levels(found.value):04x}{second}"

    if spell(theirs) == spell(ours):
        return ours
    return replace(
        ours, notes=(*ours.notes, f"libpfm4 gives {spell(theirs)}; the maker's {spell(ours)} is used")
    )
