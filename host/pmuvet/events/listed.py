"""Finds an event by its maker's name."""

import functools
import operator
from typing import NamedTuple

from pmuvet.events.model import EventError
from pmuvet.events.modifiers import NUMERIC_MASK, is_modifier, numeric_mask
from pmuvet.processors.event_lists import EventTable, ListedEvent
from pmuvet.processors.registers import Layout

_DEFAULT_MASKS = ("ANY_P", "THREAD_P", "CORE_P", "ALL_BRANCHES", "ANY", "ALL")
_OFF_CORE = {"OFFCORE_RESPONSE_0": "OCR"}
_LATENCY_MASKS = "LOAD_LATENCY"


class ListMatch(NamedTuple):
    event: ListedEvent
    """One of the table's, or one made from several."""
    modifiers: list[str]
    is_listed: bool = True


def find_exactly(table: EventTable, layout: Layout, words: list[str]) -> ListMatch | None:
    """The longest name that the words begin with, and any further unit masks of its event."""
    keys = [word.upper() for word in words]
    if len(keys) > 1 and ".".join(keys[:2]) not in table and (dotted := _dotted(table, keys[0], keys[1])):
        keys, words = [dotted, *keys[2:]], [dotted, *words[2:]]
    length = next((n for n in range(len(keys), 0, -1) if ".".join(keys[:n]) in table), 0)
    if not length:
        return None
    masks = [key for key in keys[length:] if f"{keys[0]}.{key}" in table]
    rest = [word for word in words[length:] if word.upper() not in masks]
    if not all(map(is_modifier, rest)):
        return None
    names = dict.fromkeys([".".join(keys[:length]), *(f"{keys[0]}.{mask}" for mask in masks)])
    first, *others = (table[name] for name in names)
    return ListMatch(_combine(layout, first, others), rest, False) if others else ListMatch(first, rest)


def _dotted(table: EventTable, family: str, mask: str) -> str | None:
    """libpfm4 joins the parts of an off-core event's unit mask with underscores."""
    family = _OFF_CORE.get(family, family)
    masks = (each for each in table.families.get(family, ()) if "." in each and len(each) == len(mask))
    return next((f"{family}.{each}" for each in masks if each.replace(".", "_") == mask), None)


def _combine(layout: Layout, first: ListedEvent, others: list[ListedEvent]) -> ListedEvent:
    events = [first, *others]
    name = ".".join([first.name, *(each.name.partition(".")[2] for each in others)])
    masks = layout.event_bits & ~layout.bits(*layout.selector)
    if len({(each.value & ~masks, each.msrs, each.msr_value, each.fixed) for each in events}) > 1:
        raise EventError(f"the unit masks of {name} cannot be combined: they differ in more than their bits")
    if first.fixed is not None and len({each.value for each in events}) > 1:
        raise EventError(f"the unit masks of {name} cannot be combined: they are a fixed counter's")
    umask = functools.reduce(operator.or_, (each.umasks[0] for each in events))
    umask2 = functools.reduce(operator.or_, (each.umask2 for each in events))
    return first._replace(name=name, umasks=(umask,), umask2=umask2)


def find_loosely(table: EventTable, layout: Layout, words: list[str]) -> ListMatch | None:
    """libpfm4's shorthands: a default unit mask, a number, or load latency with `ldlat`."""
    family, *rest = words
    masks = table.families.get(family.upper(), [])
    events = [table[f"{family.upper()}.{mask}"] for mask in masks]
    codes = {each.codes for each in events if each.fixed is None}
    if rest and NUMERIC_MASK.fullmatch(rest[0]) and len(codes) == 1:
        number = numeric_mask(layout, rest[0])
        event = ListedEvent(f"{events[0].name.partition('.')[0]}.{number:#x}", codes.pop(), (number,))
        return ListMatch(event, rest[1:], False) if all(map(is_modifier, rest[1:])) else None
    if rest and rest[0].upper() == _LATENCY_MASKS and any(word.lower().startswith("ldlat=") for word in rest):
        masks, rest = [mask for mask in masks if mask.startswith(_LATENCY_MASKS)][:1], rest[1:]
    default = masks[0] if len(masks) == 1 else next((mask for mask in _DEFAULT_MASKS if mask in masks), None)
    if default and all(map(is_modifier, rest)):
        return ListMatch(table[f"{family.upper()}.{default}"], rest)
    return None
