"""From a register's value to the shortest string. Each candidate is checked by encoding it."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from pmuvet.events.libpfm._binding import Entry
from pmuvet.events.libpfm._tables import events_of, try_look_up
from pmuvet.events.model import Decoding, Resolved
from pmuvet.events.modifiers import level_words
from pmuvet.events.raw import decoding_of, raw_name
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.registers import NETBURST

_MOST_EMPTY_MASKS = 2


@dataclass(frozen=True)
class _Name:
    """An event with at most one unit mask."""

    entry: Entry
    mask: str | None
    found: Resolved

    @property
    def text(self) -> str:
        return f"{self.entry.name}:{self.mask}" if self.mask else self.entry.name


@functools.cache
def _index(cpu: Processor) -> dict[int, list[_Name]]:
    """The table's names, by the bits that select their event."""
    index, selector = defaultdict(list), cpu.layout.bits(*cpu.layout.selector)
    for entry in events_of(cpu).values():
        masks: list[str | None] = [mask.name for mask in entry.masks.values()]
        for mask in masks or [None]:
            if found := try_look_up(cpu, f"{entry.name}:{mask}" if mask else entry.name):
                index[found.value & selector].append(_Name(entry, mask, found))
    return dict(index)


def name_value(cpu: Processor, value: int) -> Decoding:
    layout = cpu.layout
    wanted = cpu.layout.without_levels(value)
    names = _index(cpu).get(value & layout.bits(*layout.selector), [])
    for stems in (_exact_stems, _combined_stems, _numeric_stems):
        results = [result for stem in stems(cpu, names, wanted) if (result := _complete(cpu, stem, value))]
        if results:
            text, found = min(results, key=lambda it: ((wanted & ~it[1].value).bit_count(), len(it[0])))
            unnamed = wanted & ~found.value
            if stems is _numeric_stems:
                unnamed |= wanted & layout.bits(*layout.unit_mask)
            return decoding_of(
                cpu, value, text, found.qualified, unnamed, found.notes + _ambiguities(cpu, names)
            )
    return raw_name(cpu, value, _ambiguities(cpu, names))


def _ambiguities(cpu: Processor, names: list[_Name]) -> tuple[str, ...]:
    events = dict.fromkeys(name.entry.name for name in names)
    if cpu.layout is NETBURST and len(events) > 1:
        return (f"the counter decides whether this code is {' or '.join(events)}",)
    if names and all(name.found.second is not None for name in names):
        return (f"{next(iter(events))} also depends on a second register, which this value does not hold",)
    return ()


def _complete(cpu: Processor, stem: str, value: int) -> tuple[str, Resolved] | None:
    """Adds the modifiers that the value needs and the event takes. None if the stem sets other bits."""
    layout, found = cpu.layout, try_look_up(cpu, stem)
    foreign = ~(value | layout.driver_bits | layout.level_bits)
    if not found or found.value & foreign:
        return None
    if (found.value ^ value) & layout.bits(*layout.selector):
        return None
    words = [stem]
    for modifier, field in layout.modifiers.items():
        has, wants = layout.get(found.value, field), layout.get(value, field)
        if has and has != wants:
            return None
        more = try_look_up(cpu, ":".join([*words, f"{modifier}={wants}"])) if wants != has else None
        if more and not more.value & foreign:
            words.append(f"{modifier}={wants}")
    levels = level_words(layout, value)
    if not levels and "h=1" in words:
        levels = ["u=1"]  # libpfm4 takes AMD's h for a privilege level, which displaces the default.
    text = ":".join(words + levels)
    found = try_look_up(cpu, text)
    return (text, found) if found else None


def _own_bits(cpu: Processor, name: _Name) -> int:
    """The bits of a unit mask, without those of the defaults that libpfm4 adds to it."""
    layout = cpu.layout
    if layout is NETBURST or not name.mask:
        return name.found.value & layout.bits(*layout.unit_mask)
    return layout.put(0, "umask", name.entry.masks[name.mask.upper()].code & layout.fields["umask"].most)


def _exact_stems(cpu: Processor, names: list[_Name], wanted: int) -> Iterator[str]:
    bits = cpu.layout.bits(*cpu.layout.unit_mask)
    exact = [name for name in names if not (name.found.value ^ wanted) & bits]
    for name in exact:
        if cpu.layout is NETBURST and name.mask and not wanted & bits:
            continue  # Such a mask lives in another register.
        rivals = {other.found.second for other in exact if other.entry is name.entry}
        yield name.entry.name if name.found.second is not None and len(rivals) > 1 else name.text


def _combined_stems(cpu: Processor, names: list[_Name], wanted: int) -> Iterator[str]:
    """Sets of unit masks that cover every bit that the event has a name for."""
    for event in dict.fromkeys(name.entry.name for name in names):
        own = [name for name in names if name.entry.name == event and name.found.second is None]
        bits = {name.mask: _own_bits(cpu, name) for name in own if name.mask}
        inside = {mask: code for mask, code in bits.items() if code and not code & ~wanted}
        empty = [mask for mask, code in bits.items() if not code and cpu.layout is not NETBURST]
        # An empty mask keeps its group's default out.
        paddings = [more for size in range(_MOST_EMPTY_MASKS + 1) for more in combinations(empty, size)]
        for cover in _covers(inside, functools.reduce(int.__or__, inside.values(), 0)):
            for padding in paddings:
                if masks := [mask for mask in bits if mask in cover or mask in padding]:
                    yield ":".join([event, *masks])


def _covers(masks: dict[str, int], missing: int) -> Iterator[tuple[str, ...]]:
    if not missing:
        yield ()
        return
    lowest = missing & -missing
    for mask, code in masks.items():
        if code & lowest:
            for rest in _covers(masks, missing & ~code):
                yield (mask, *rest)


def _numeric_stems(cpu: Processor, names: list[_Name], wanted: int) -> Iterator[str]:
    """The event with its unit mask as a number, where the code belongs to one event alone."""
    events = {name.entry.name for name in names if name.mask and not name.entry.equivalent}
    events = events or {name.entry.name for name in names if not name.entry.equivalent}
    if len(events) == 1:
        yield f"{events.pop()}:{cpu.layout.get(wanted, cpu.layout.unit_mask[0]):#x}"
