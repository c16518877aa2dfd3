"""Events: which counters take them, and the register value that selects them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pmuvet.plan.table import Table

GENERAL_COUNTERS = range(32)
LEVELS = ("user", "kernel")

_EVTSEL_UMASK_SHIFT = 8
_EVTSEL_LEVEL = {"user": 1 << 16, "kernel": 1 << 17}
_ESCR_T0_LEVEL = {"user": 1 << 2, "kernel": 1 << 3}
_ESCR_MASK_SHIFT = 9
_ESCR_SELECT_SHIFT = 25
_CCCR_ESCR_SELECT_SHIFT = 13
_PLAN_ESCR_SHIFT = 32

_RAW = re.compile(r"0x[0-9a-fA-F]{1,16}")
_KEYS = ("select", "mask", "escr", "counters", "fixed", "counts", "needs", "workarounds")


@dataclass(frozen=True)
class Event:
    name: str
    code: int
    """The plan's `event` value, without privilege levels."""
    general: list[int] = field(default_factory=lambda: list(GENERAL_COUNTERS))
    fixed: int | None = None
    counts: str = "unknown"
    needs: list[str] = field(default_factory=list)
    workarounds: Mapping[str, Any] = field(default_factory=dict)

    def encode(self, driver: str, levels: Collection[str]) -> int:
        """`levels` is the default: it applies unless a raw code names a level itself."""
        bits = _EVTSEL_LEVEL
        if driver == "netburst":
            bits = {level: bit << _PLAN_ESCR_SHIFT for level, bit in _ESCR_T0_LEVEL.items()}
        if self.code & sum(bits.values()):
            return self.code
        return self.code | sum(bits[level] for level in levels)


def read_event(name: str, row: Table) -> Event:
    row.allow(_KEYS)
    select, mask = row.get("select", int), row.get("mask", int, 0)
    if "escr" in row:
        escr = select << _ESCR_SELECT_SHIFT | mask << _ESCR_MASK_SHIFT
        code = escr << _PLAN_ESCR_SHIFT | row.get("escr", int) << _CCCR_ESCR_SELECT_SHIFT
    else:
        code = select | mask << _EVTSEL_UMASK_SHIFT
    return Event(
        name=name,
        code=code,
        general=row.numbers("counters", GENERAL_COUNTERS) if "counters" in row else list(GENERAL_COUNTERS),
        fixed=row.get("fixed", int) if "fixed" in row else None,
        counts=row.get("counts", str, "unknown"),
        needs=row.strings("needs"),
        workarounds=row.table("workarounds").values,
    )


def resolve_event(name: str, generic: Mapping[str, Event]) -> Event | None:
    """The event that a check's word means on one processor, or None if that processor lacks it."""
    if _RAW.fullmatch(name):
        return Event(name, int(name, 16))
    return generic.get(name)
