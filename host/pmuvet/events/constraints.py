"""Applies a PMU's rules to a register's value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from pmuvet.events import rules
from pmuvet.events.cpus import Cpu
from pmuvet.events.registers import AMD, AMD_EVENT_LOW_BITS, INTEL, NETBURST
from pmuvet.events.rules import Counters
from pmuvet.events.tables import events_of, names_in

_Key = TypeVar("_Key")

_FIXED_ONLY_EVENT = 0
_CHECKPOINT_COUNTER = 2
_MSR_OFFCORE_RSP_0, _MSR_OFFCORE_RSP_1 = 0x1A6, 0x1A7
_MSR_LOAD_LATENCY, _MSR_FRONTEND = 0x3F6, 0x3F7
_SECOND_REGISTERS = {
    _MSR_OFFCORE_RSP_0: "B7 2A",
    _MSR_OFFCORE_RSP_1: "BB 2B B7/02",
    _MSR_LOAD_LATENCY: "0B CD",
    _MSR_FRONTEND: "C6",
}


@dataclass(frozen=True)
class Constraints:
    general: Counters | None
    fixed: int | None
    alone: bool
    precise: bool
    counts: str | None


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


def second_register(value: int) -> int | None:
    return _match(_SECOND_REGISTERS, INTEL.get(value, "event_sel"), INTEL.get(value, "umask"))


def constraints_of(cpu: Cpu, value: int, qualified: str | None, typed_name: bool) -> Constraints:
    """`qualified` is the value's name, if it has one; `typed_name` says that the user chose that name."""
    layout = cpu.layout
    filtered = bool(value & layout.bits(*layout.filters))
    if layout is NETBURST:
        return _netburst(value, filtered, names_in(qualified)[0] if qualified and typed_name else None)
    default = rules.AMD_RULES if layout is AMD else rules.ARCHITECTURAL_RULES
    own = rules.BY_NAME.get(cpu.name) or rules.BY_NAME.get(cpu.pmu or "", default)
    event, umask = layout.get(value, "event_sel"), layout.get(value, "umask")
    if layout is AMD:
        event |= AMD.get(value, "event_sel_high") << AMD_EVENT_LOW_BITS
    general = _match(own.general, event, umask)
    if layout is INTEL and own.fixed and event == _FIXED_ONLY_EVENT:
        general = ()
    if layout is INTEL and INTEL.get(value, "in_tx_cp"):
        general = (_CHECKPOINT_COUNTER,) if general is None or _CHECKPOINT_COUNTER in general else ()
    both_threads = layout is INTEL and INTEL.get(value, "any")
    return Constraints(
        general=general,
        fixed=None if filtered else _match(own.fixed, event, umask),
        alone=bool(_match({True: own.alone}, event, umask)),
        precise=own.pebs == "all" or (own.pebs == "table" and _listed_as_precise(cpu, qualified)),
        counts=None if filtered or both_threads else _match(own.counts, event, umask),
    )


def _listed_as_precise(cpu: Cpu, qualified: str | None) -> bool:
    if qualified is None:
        return True
    event, *names = (name.upper() for name in names_in(qualified))
    entry = events_of(cpu)[event]
    masks = [entry.masks[name] for name in names if name in entry.masks]
    return all(mask.precise for mask in masks) if masks else entry.precise or bool(names)


def _netburst(value: int, filtered: bool, name: str | None) -> Constraints:
    escr, event, mask = (NETBURST.get(value, key) for key in ("escr_select", "event_select", "event_mask"))
    general = _match({block: codes.get(escr, "") for block, codes in rules.NETBURST_BLOCKS.items()}, event)
    if meanings := rules.NETBURST_SHARED_CODES.get((escr, event)):
        general = meanings.get(name or "") or tuple(sorted(n for block in meanings.values() for n in block))
    counts = None if filtered else rules.NETBURST_COUNTS.get((escr, event, mask))
    return Constraints(general, None, False, (escr, event) in rules.NETBURST_PEBS, counts)
