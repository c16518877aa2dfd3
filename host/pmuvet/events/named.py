"""Encodes a string in libpfm4's syntax. libpfm4 makes the value; this module says what is wrong."""

import difflib
import re
from collections.abc import Iterable

from pmuvet.base.fields import parse_number
from pmuvet.events import libpfm
from pmuvet.events.cpus import EventSource
from pmuvet.events.libpfm import Entry
from pmuvet.events.model import EventError, UnknownEvent
from pmuvet.events.modifiers import (
    LEVELS,
    not_wired,
    ranges_with_second_register,
    read_modifiers,
    spread_levels,
)
from pmuvet.events.tables import UNSET_THRESHOLDS, Found, events_of, look_up, names_in, try_look_up
from pmuvet.processors.registers import Layout

_SEPARATOR = re.compile(r"[:.]")
NUMERIC_MASK = re.compile(r"0x[0-9a-f]{1,16}|[0-9]{1,16}", re.IGNORECASE)
_SUGGESTIONS = 4
_LONGEST_NAME = 100


def encode_named(cpu: EventSource, text: str, plm: str, strict: bool) -> Found:
    prefix, colons, rest = text.partition("::")
    if colons and prefix.lower() not in (cpu.pmu, cpu.name):
        raise UnknownEvent(f"{text!r} names the PMU {prefix!r}, but the table of {cpu.name} is {cpu.pmu}")
    name, *words = _SEPARATOR.split(rest if colons else text)
    if not name or not all(words):
        raise EventError(f"{text!r} has an empty part; write EVENT[:UNIT_MASK...][:MODIFIER[=VALUE]...]")
    entry = _find_event(cpu, name)
    real = real_event(cpu, entry)
    known = ranges_with_second_register(cpu.layout)
    masks, settings = [], []
    for word in words:
        if word in UNSET_THRESHOLDS:
            continue
        if word.upper() in real.masks:
            masks.append(real.masks[word.upper()].name)
        elif NUMERIC_MASK.fullmatch(word):
            masks.append(hex(numeric_mask(cpu.layout, word)))
        elif "=" in word or len(word) == 1 or word.lower() in (*known, "uk", "ku"):
            settings.append(word)
        else:
            choices = nearest(word, (mask.name for mask in real.masks.values()))
            hint = f"nearest: {choices}" if choices else "it has none"
            raise UnknownEvent(f"{entry.name} has no unit mask {word!r} on {cpu.name}; {hint}")
    allowed = {key: span for key, span in known.items() if key in real.modifiers or key in LEVELS}
    modifiers = read_modifiers(spread_levels(settings), allowed, f"{entry.name} on {cpu.name}")
    stem = ":".join([entry.name, *dict.fromkeys(masks)])
    if not masks and real.masks and not try_look_up(cpu, stem):
        choices = ", ".join(mask.name for mask in real.masks.values())
        raise EventError(f"{entry.name} needs a unit mask on {cpu.name}; choose from: {choices}")
    try:
        plain = look_up(cpu, stem)
    except libpfm.Refused as refusal:
        if not masks:
            raise UnknownEvent(f"libpfm4 lists {stem} for {cpu.name} but cannot encode it") from None
        raise EventError(f"libpfm4 refuses the unit masks of {stem} on {cpu.name}: {refusal}") from None
    return _with_modifiers(cpu, stem, not_wired(cpu.layout, stem, plain.value, modifiers, strict), plm)


def real_event(cpu: EventSource, entry: Entry) -> Entry:
    """The event that an alias stands for."""
    return events_of(cpu).get(names_in(entry.equivalent)[0].upper(), entry) if entry.equivalent else entry


def _find_event(cpu: EventSource, name: str) -> Entry:
    events = events_of(cpu)
    if name.upper() in events:
        return events[name.upper()]
    choices = nearest(name, (entry.name for entry in events.values()))
    hint = f"nearest: {choices}" if choices else "it has no table, so use a raw form such as r00c0"
    raise UnknownEvent("; ".join([f"{cpu.name} has no event {name!r}", hint, *cpu.notes]))


def nearest(word: str, names: Iterable[str]) -> str:
    by_upper = {name.upper(): name for name in names}
    near = difflib.get_close_matches(word[:_LONGEST_NAME].upper(), by_upper, _SUGGESTIONS, cutoff=0)
    return ", ".join(by_upper[name] for name in near)


def numeric_mask(layout: Layout, word: str) -> int:
    value = parse_number(word)
    most = layout.fields[layout.unit_mask[0]].most
    if value > most:
        raise EventError(f"unit mask {word} is outside the range 0..{most:#x}")
    return value


def _with_modifiers(cpu: EventSource, stem: str, modifiers: dict[str, int], plm: str) -> Found:
    text = ":".join([stem, *(f"{name}={value}" for name, value in modifiers.items())])
    try:
        found = look_up(cpu, text, plm)
    except libpfm.Refused as refusal:
        if modifiers.get("e") and not modifiers.get("c"):
            raise EventError(f"{text}: on {cpu.name}, e needs c in the range 1..255") from None
        raise EventError(f"libpfm4 refuses {text} on {cpu.name}: {refusal}") from None
    for name, value in modifiers.items():
        if name in cpu.layout.modifiers and cpu.layout.get(found.value, cpu.layout.modifiers[name]) != value:
            raise EventError(f"{name} is hard-wired in {stem} and cannot be changed to {value}")
    return found
