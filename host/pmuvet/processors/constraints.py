"""Which counters take an event, and what it should count: from the maker's list, or else from chips.toml."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pmuvet.base.fields import parse_numbers
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_lists import FIRST_FIXED, EventTable, ListedEvent
from pmuvet.processors.facts import Facts
from pmuvet.processors.meanings import QUANTITIES
from pmuvet.processors.naming import same_unit_mask
from pmuvet.processors.registers import INTEL, NETBURST, Layout

Counters = tuple[int, ...]
_Key = TypeVar("_Key")

_FIXED_ONLY_EVENT = 0
_CHECKPOINT_COUNTER = 2
_SECOND_REGISTERS = {
    0x1A6: "B7 2A",
    0x1A7: "BB 2B B7/02",
    0x3F6: "0B/10 CD/01 D0/05",
    0x3F7: "C6",
    0x1328: "27/01",
    0x1329: "27/02",
}
"""For events that no list has, from the tables of extra registers in Linux's Intel driver."""


@dataclass(frozen=True)
class Constraints:
    general: Counters | None
    fixed: int | None
    alone: bool
    precise: bool
    counts: str | None
    pebs_counters: Counters | None = None
    """The general counters on which it can do PEBS, if the list says."""
    pdist_counters: Counters = ()
    errata: tuple[str, ...] = ()


def _closeness(code: str, event: int, *masks: int) -> int:
    """0 for no match; more for a narrower code."""
    head, *tail = code.split("/")
    first, dash, last = head.partition("-")
    if not int(first, 16) <= event <= int(last or first, 16):
        return 0
    if any(int(part, 16) != mask for part, mask in zip(tail, masks, strict=False)):
        return 0
    return 1 if dash else 2 + len(tail)


def _match(table: Mapping[_Key, str], *parts: int) -> _Key | None:
    scores = [(_closeness(code, *parts), key) for key, codes in table.items() for code in codes.split()]
    return max((pair for pair in scores if pair[0]), key=lambda pair: pair[0], default=(0, None))[1]


def _counters(text: str | None) -> Counters | None:
    return None if text is None else tuple(parse_numbers(text))


def second_register(value: int, table: EventTable | None = None) -> int | None:
    """The MSR that goes with an Intel event."""
    events = same_unit_mask(table, INTEL, value) if table else []
    pairs = (pair for event in events for pair in event.alternatives)
    msr = next((msr for own, msr in pairs if msr and not (own ^ value) & INTEL.event_bits), None)
    # Some lists have the bare off-core event, without its MSRs.
    if msr or any(event.name != "OFFCORE_RESPONSE" for event in events):
        return msr
    return _match(_SECOND_REGISTERS, INTEL.code(value), INTEL.get(value, "umask"))


def is_top_down_share(value: int) -> bool:
    """Whether an Intel event is Linux's code for a field of IA32_PERF_METRICS."""
    return value & 0xF8FF == 0x8000


def is_merged(processor: Processor, value: int) -> bool:
    """Whether the event takes the counter after its own too."""
    return any(
        _closeness(code, processor.layout.code(value)) for code in processor.facts.merged_codes.split()
    )


def constraints_for(
    processor: Processor, table: EventTable, value: int, chosen: ListedEvent | None = None, name: str = ""
) -> Constraints:
    """`chosen` is the listed event that the user named. `name` tells apart NetBurst's shared codes."""
    layout, facts = processor.layout, processor.facts
    filtered = bool(value & layout.bits(*layout.filters))
    if layout is NETBURST:
        return _netburst(facts, value, filtered, name)
    event, umask = layout.code(value), layout.wide_mask(value)
    fixed = _match(facts.fixed_codes, event, umask)
    limits = Constraints(
        general=None if filtered and table else _counters(_match(facts.general_codes, event, umask)),
        fixed=None if fixed is None else int(fixed),
        alone=False,
        precise=False,
        counts=_match(facts.counts, event, umask),
    )
    if table:
        limits = _from_list(limits, table, layout, value, chosen, facts.has_pebs)
    general = () if facts.fixed_codes and event == _FIXED_ONLY_EVENT else limits.general
    if general and set(general) >= set(range(processor.general_without_smt)):
        general = None
    if layout is INTEL and INTEL.get(value, "in_tx_cp"):
        general = (_CHECKPOINT_COUNTER,) if general is None or _CHECKPOINT_COUNTER in general else ()
    if is_merged(processor, value):
        general = tuple(range(0, processor.general, 2))
    both_threads = layout is INTEL and INTEL.get(value, "any")
    return replace(
        limits,
        general=general,
        fixed=None if filtered else limits.fixed,
        counts=None if filtered or both_threads else limits.counts,
    )


@functools.cache
def _from_list(
    limits: Constraints,
    table: EventTable,
    layout: Layout,
    value: int,
    chosen: ListedEvent | None,
    has_pebs: bool,
) -> Constraints:
    """An event that is not listed follows those with its unit mask, or else its code."""
    by_value = table.with_code(layout.code(value))
    plain = value & layout.event_bits
    exact = by_value.get(layout.without_levels(value), [])
    near = [chosen] if chosen else exact or same_unit_mask(table, layout, value)
    if not chosen:
        # Some lists give the fixed counters no codes of their own.
        near = [each for each in near if each.fixed is None or each.fixed == limits.fixed]
    twins = near if chosen and chosen.fixed is not None else by_value.get(plain, []) if near else []
    quantities = (QUANTITIES.get(each.name.upper()) for each in twins)
    kin = [each for events in by_value.values() for each in events if each.fixed is None] if not near else []
    overlapping = [each for each in kin if layout.wide_mask(each.value) & layout.wide_mask(value)]
    counters = [each.counters_without_smt or each.counters for each in near or overlapping or kin]
    general = _shared(counters) if chosen or ((near or overlapping) and not exact) else _joined(counters)
    # An event that no list has is taken to do PEBS.
    does_pebs = (
        any(each.pebs for each in near or kin)
        if near or kin
        else limits.fixed is None or bool(layout.code(value))
    )
    return Constraints(
        general=general if limits.general is None else limits.general,
        fixed=next((each.fixed for each in near if each.fixed is not None), limits.fixed),
        alone=any(each.alone for each in near),
        precise=has_pebs and does_pebs,
        counts=next(filter(None, quantities), limits.counts),
        pebs_counters=_shared([each.pebs_counters for each in near]),
        pdist_counters=tuple(
            n for n in _joined(each.pdist_counters for each in near) or () if n < FIRST_FIXED
        ),
        errata=tuple(dict.fromkeys(erratum for each in near for erratum in each.errata)),
    )


def _shared(choices: Sequence[Counters | None]) -> Counters | None:
    """The counters that all allow or, if there are none, that any does."""
    joined = _joined(choices)
    shared = (n for n in joined or () if all(each is None or n in each for each in choices))
    return tuple(shared) or joined


def _joined(choices: Iterable[Counters | None]) -> Counters | None:
    known = [set(each) for each in choices if each is not None]
    return tuple(sorted(set.union(*known))) if known else None


def _netburst(facts: Facts, value: int, filtered: bool, name: str) -> Constraints:
    code = [NETBURST.get(value, key) for key in ("escr_select", "event_select", "event_mask")]
    general = _counters(_match(facts.general_codes, *code))
    for shared, blocks in facts.shared_codes.items():
        if _closeness(shared, *code):
            general = _counters(blocks.get(name)) or _joined(map(_counters, blocks.values()))
    precise = any(_closeness(each, *code) for each in facts.pebs_codes.split())
    return Constraints(general, None, False, precise, None if filtered else _match(facts.counts, *code))
