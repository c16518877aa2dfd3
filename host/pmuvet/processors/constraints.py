"""Which counters take an event, and what it should count: from the maker's list, or else from `rules`."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pmuvet.processors import rules
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_lists import FIRST_FIXED, EventTable, ListedEvent
from pmuvet.processors.naming import same_unit_mask
from pmuvet.processors.registers import AMD, INTEL, NETBURST, Layout
from pmuvet.processors.rules import Counters, Rules

_Key = TypeVar("_Key")

_FIXED_ONLY_EVENT = 0
_CHECKPOINT_COUNTER = 2
_AMD_COUNTERS = 6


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


def _closeness(code: str, event: int, umask: int) -> int:
    """0 for no match; more for a narrower code."""
    head, slash, tail = code.partition("/")
    first, dash, last = head.partition("-")
    if not int(first, 16) <= event <= int(last or first, 16) or (slash and int(tail, 16) != umask):
        return 0
    return 3 if slash else 1 if dash else 2


def _match(table: Mapping[_Key, str], event: int, umask: int = 0) -> _Key | None:
    scores = [(_closeness(code, event, umask), key) for key, codes in table.items() for code in codes.split()]
    return max((pair for pair in scores if pair[0]), key=lambda pair: pair[0], default=(0, None))[1]


def second_register(value: int, table: EventTable | None = None) -> int | None:
    """The MSR that goes with an Intel event."""
    events = same_unit_mask(table, INTEL, value) if table else []
    pairs = (pair for event in events for pair in event.alternatives)
    msr = next((msr for own, msr in pairs if msr and not (own ^ value) & INTEL.event_bits), None)
    # Some lists have the bare off-core event, without its MSRs.
    if msr or any(event.name != "OFFCORE_RESPONSE" for event in events):
        return msr
    return _match(rules.SECOND_REGISTERS, INTEL.code(value), INTEL.get(value, "umask"))


def rules_of(processor: Processor | None, pmu: str | None, layout: Layout) -> Rules:
    chosen = (own for cpus, own in rules.BY_CPUS.items() if processor and processor.is_among(cpus.split()))
    default = rules.AMD_RULES if layout is AMD else rules.ARCHITECTURAL_RULES
    return next(chosen, None) or rules.BY_NAME.get(pmu or "", default)


def is_merged(processor: Processor, value: int) -> bool:
    """Whether the event takes the counter after its own too."""
    merged = rules_of(processor, processor.pmu, processor.layout).merged
    return bool(merged and _match({True: merged}, processor.layout.code(value)))


def constraints_for(
    processor: Processor | None,
    pmu: str | None,
    layout: Layout,
    table: EventTable,
    value: int,
    chosen: ListedEvent | None = None,
    name: str | None = None,
) -> Constraints:
    """`chosen` is the listed event that the user named; on NetBurst, `name` is libpfm4's."""
    filtered = bool(value & layout.bits(*layout.filters))
    if layout is NETBURST:
        return _netburst(value, filtered, name)
    own, event, umask = rules_of(processor, pmu, layout), layout.code(value), layout.wide_mask(value)
    limits = Constraints(
        general=None if filtered and table else _match(own.general, event, umask),
        fixed=_match(own.fixed, event, umask),
        alone=bool(_match({True: own.alone}, event, umask)),
        precise=False,
        counts=_match(own.counts, event, umask),
    )
    if table:
        limits = _from_list(limits, table, layout, value, chosen, own.pebs != "none")
    if layout is INTEL and own.fixed and event == _FIXED_ONLY_EVENT:
        limits = replace(limits, general=())
    general, fixed = limits.general, limits.fixed
    if general and processor and set(general) >= set(range(processor.general_without_smt)):
        general = None
    if layout is INTEL and INTEL.get(value, "in_tx_cp"):
        general = (_CHECKPOINT_COUNTER,) if general is None or _CHECKPOINT_COUNTER in general else ()
    if _match({True: own.merged}, event):
        general = tuple(range(0, processor.general if processor else _AMD_COUNTERS, 2))
    both_threads = layout is INTEL and INTEL.get(value, "any")
    return replace(
        limits,
        general=general,
        fixed=None if filtered else fixed,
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
    quantities = (rules.QUANTITIES.get(each.name.upper()) for each in twins)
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
        alone=limits.alone or any(each.alone for each in near),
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


def _netburst(value: int, filtered: bool, name: str | None) -> Constraints:
    escr, event, mask = (NETBURST.get(value, key) for key in ("escr_select", "event_select", "event_mask"))
    general = _match({block: codes.get(escr, "") for block, codes in rules.NETBURST_BLOCKS.items()}, event)
    if meanings := rules.NETBURST_SHARED_CODES.get((escr, event)):
        general = meanings.get(name or "") or tuple(sorted(n for block in meanings.values() for n in block))
    counts = None if filtered else rules.NETBURST_COUNTS.get((escr, event, mask))
    return Constraints(general, None, False, (escr, event) in rules.NETBURST_PEBS, counts)
