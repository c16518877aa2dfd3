"""libpfm4's tables as pmuvet uses them: with an architectural table, and with wrong codes mended."""

import functools
from dataclasses import dataclass

from pmuvet.events import libpfm
from pmuvet.events.cpus import ARCHITECTURAL, Cpu
from pmuvet.events.libpfm import Entry
from pmuvet.events.registers import ESCR_SHIFT, INTEL, NETBURST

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

# libpfm4 4.13 gives these event code 0, which would name a fixed counter that counts something else.
_LOST_CODES = {
    "TOPDOWN:BACKEND_BOUND_SLOTS": 0xA4,
    "TOPDOWN:BAD_SPEC_SLOTS": 0xA4,
    "TOPDOWN:BR_MISPREDICT_SLOTS": 0xA4,
    "TOPDOWN:MEMORY_BOUND_SLOTS": 0xA4,
    "TOPDOWN:SLOTS_P": 0xA4,
    "CPU_CLK_UNHALTED:CORE_P": 0x3C,
    "CPU_CLK_UNHALTED:REF": 0x3C,
}


@dataclass(frozen=True)
class Found:
    value: int
    qualified: str
    second: int | None
    """The value of the second register that some Intel events need."""
    notes: tuple[str, ...] = ()


@functools.cache
def events_of(cpu: Cpu) -> dict[str, Entry]:
    if cpu.pmu is None:
        return {}
    if cpu.pmu == ARCHITECTURAL:
        source = libpfm.entries(_ARCHITECTURAL_SOURCE)
        return {name: source[name] for name in _ARCHITECTURAL_EVENTS if name in source}
    if cpu.pmu not in libpfm.core_pmus():
        return {}
    return libpfm.entries(cpu.pmu)


def names_in(qualified: str) -> list[str]:
    """The event and the unit masks of a qualified string."""
    return [word for word in qualified.split(":") if "=" not in word]


def look_up(cpu: Cpu, text: str, plm: str = "u") -> Found:
    """Raises `libpfm.Refused`."""
    pmu = _ARCHITECTURAL_SOURCE if cpu.pmu == ARCHITECTURAL else str(cpu.pmu)
    (value, *more), qualified = libpfm.encode(pmu, text, plm)
    if cpu.layout is NETBURST:
        return Found(value << ESCR_SHIFT | more[0], qualified, None)
    names = names_in(qualified)
    real = ":".join(names)
    if names[0].upper() not in events_of(cpu):
        qualified = text.partition(":")[0] + qualified.removeprefix(real)
    if cpu.layout is INTEL and real in _LOST_CODES and not INTEL.get(value, "event_sel"):
        note = f"libpfm4 gives {real} event code 0; Intel's code, {_LOST_CODES[real]:#x}, is used"
        return Found(INTEL.put(value, "event_sel", _LOST_CODES[real]), qualified, None, (note,))
    return Found(value, qualified, more[0] if more else None)


def try_look_up(cpu: Cpu, text: str) -> Found | None:
    try:
        return look_up(cpu, text)
    except libpfm.Refused:
        return None
