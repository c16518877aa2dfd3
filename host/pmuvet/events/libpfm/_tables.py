"""libpfm4's tables as pmuvet uses them: with an architectural table, and with wrong codes mended."""

import functools

from pmuvet.events.libpfm import _binding
from pmuvet.events.libpfm._binding import Entry
from pmuvet.events.model import Resolved
from pmuvet.events.modifiers import qualify
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.registers import ESCR_SHIFT, INTEL, NETBURST

ARCHITECTURAL = "ix86arch"
# libpfm4 fills its own architectural table from the host's CPUID, so these come from Core 2's.
_ARCHITECTURAL_SOURCE = "core"
_ARCHITECTURAL_EVENTS = (
    "UNHALTED_CORE_CYCLES",
    "INSTRUCTION_RETIRED",
    "INSTRUCTIONS_RETIRED",
    "UNHALTED_REFERENCE_CYCLES",
    "LLC_REFERENCES",
    "LLC_MISSES",
    "BRANCH_INSTRUCTIONS_RETIRED",
    "MISPREDICTED_BRANCH_RETIRED",
)

# The unit mask and event code that libpfm4 4.13 gives, and Intel's, where Intel's list lacks the name.
_WRONG_CODES = {
    "TOPDOWN:BAD_SPEC_SLOTS": (0x0400, 0x04A4),
    "TOPDOWN:BR_MISPREDICT_SLOTS": (0x0800, 0x08A4),
    "L2_RQSTS:DEMAND_RFO_HIT": (0x4224, 0xC224),
    "L3_LAT_CACHE:MISS": (0x012E, 0x412E),
    "L3_LAT_CACHE:REFERENCE": (0x022E, 0x4F2E),
}
_CODE_BITS = INTEL.bits("event_sel", "umask")

# Linux's perf_event_p4.h puts these on the FSB ESCRs. But it and libpfm4 give them the ESCR select of the
# ITLB ESCRs, which drop bits of their codes (VirtualBox's profile of a Pentium 4).
_BUS_EVENTS = ("b2b_cycles", "bnr", "snoop", "response")
_FSB_SELECT = 6

UNSET_THRESHOLDS = ("ldlat=0", "fe_thres=0")
"""libpfm4 writes these in a qualified string, and refuses to read them."""
_DEFAULT_RESPONSE = "ANY_RESPONSE"
_SAFE_LENGTH = 200
"""libpfm4 cuts a qualified string short when its buffer is full, unit masks included."""


@functools.cache
def events_of(cpu: Processor) -> dict[str, Entry]:
    if cpu.pmu is None:
        return {}
    if cpu.pmu == ARCHITECTURAL:
        source = _binding.entries(_ARCHITECTURAL_SOURCE)
        return {name: source[name] for name in _ARCHITECTURAL_EVENTS if name in source}
    if cpu.pmu not in _binding.core_pmus():
        return {}
    return _binding.entries(cpu.pmu)


def real_event(cpu: Processor, entry: Entry) -> Entry:
    """The event that an alias stands for."""
    return events_of(cpu).get(names_in(entry.equivalent)[0].upper(), entry) if entry.equivalent else entry


def names_in(qualified: str) -> list[str]:
    """The event and the unit masks of a qualified string."""
    return [word for word in qualified.split(":") if "=" not in word]


@functools.cache
def look_up(cpu: Processor, text: str, plm: str = "u") -> Resolved:
    """Raises `_binding.Refused`."""
    pmu = _ARCHITECTURAL_SOURCE if cpu.pmu == ARCHITECTURAL else str(cpu.pmu)
    text, plm = _levels_as_default(cpu, text, plm)
    (value, *more), qualified = _binding.encode(pmu, text, plm)
    if cpu.layout is NETBURST:
        return _on_its_escr(value << ESCR_SHIFT | more[0], qualified)
    if len(qualified) > _SAFE_LENGTH:
        names = names_in(text)
        qualified = qualify(cpu.layout, ":".join(names), value, events_of(cpu)[names[0].upper()].modifiers)
    words = [word for word in qualified.split(":") if word not in UNSET_THRESHOLDS]
    qualified, real = ":".join(words), ":".join(names_in(qualified))
    entry = events_of(cpu).get(words[0].upper())
    if entry is None:
        qualified = text.partition(":")[0] + qualified.removeprefix(real)
    elif entry.equivalent and entry.name.upper() != text.partition(":")[0].upper():
        return try_look_up(cpu, qualified) or Resolved(value, qualified, more[0] if more else None)
    if _DEFAULT_RESPONSE in words and not _second_value(pmu, qualified):
        # libpfm4 adds this default beside a snoop mask, but refuses the two when both are written.
        qualified = ":".join(word for word in words if word != _DEFAULT_RESPONSE)
    if more:
        # libpfm4's off-core defaults can set other bits than the masks that it names for them.
        more = _second_value(pmu, qualified) or more
    if not any(word.startswith("u=") for word in words):
        qualified = qualify(cpu.layout, qualified, value)
    wrong, right = _WRONG_CODES.get(real, (None, 0))
    if cpu.layout is INTEL and value & _CODE_BITS == wrong:
        note = f"libpfm4 gives r{wrong:04x}; the maker's r{right:04x} is used"
        return Resolved(value & ~_CODE_BITS | right, qualified, None, (note,))
    return Resolved(value, qualified, more[0] if more else None)


def _on_its_escr(value: int, qualified: str) -> Resolved:
    given = NETBURST.get(value, "escr_select")
    if names_in(qualified)[0] not in _BUS_EVENTS or given == _FSB_SELECT:
        return Resolved(value, qualified, None)
    note = f"libpfm4 gives ESCR select {given}; the FSB's, {_FSB_SELECT}, is used"
    return Resolved(NETBURST.put(value, "escr_select", _FSB_SELECT), qualified, None, (note,))


def _levels_as_default(cpu: Processor, text: str, plm: str) -> tuple[str, str]:
    """An event that lists no modifiers refuses u and k, but takes the default level."""
    words = text.split(":")
    entry = events_of(cpu).get(words[0].upper())
    levels = [word for word in words if word.startswith(("u=", "k="))]
    if not levels or not entry or entry.modifiers or entry.equivalent:
        return text, plm
    rest = ":".join(word for word in words if word not in levels)
    return rest, "".join(level for level in "uk" if f"{level}=1" in levels)


def _second_value(pmu: str, text: str) -> list[int]:
    """Empty if libpfm4 refuses the string."""
    try:
        return list(_binding.encode(pmu, text, "u")[0][1:])
    except _binding.Refused:
        return []


def try_look_up(cpu: Processor, text: str) -> Resolved | None:
    try:
        return look_up(cpu, text)
    except _binding.Refused:
        return None
