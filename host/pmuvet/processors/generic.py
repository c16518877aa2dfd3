"""Events: which counters take them, and the register value that selects them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pmuvet.base.toml_table import Table
from pmuvet.processors.event_lists import ListedEvent

GENERAL_COUNTERS = range(32)
LEVELS = ("user", "kernel")

_EVTSEL_LEVEL = {"user": 1 << 16, "kernel": 1 << 17}
_ESCR_T0_LEVEL = {"user": 1 << 2, "kernel": 1 << 3}
_ESCR_MASK_SHIFT = 9
_ESCR_SELECT_SHIFT = 25
_CCCR_ESCR_SELECT_SHIFT = 13
_CCCR_MODE_SHIFT = 16
_PLAN_ESCR_SHIFT = 32

_MODIFIERS = {"any_thread": 21, "invert": 23, "cmask": 24, "in_tx": 32, "in_tx_cp": 33, "bit_43": 43}
_KEYS = ("listed", "select", "mask", "escr", "second", "name", "counters", "counts", "needs", "workarounds")


@dataclass(frozen=True)
class Event:
    name: str
    code: int
    """The plan's `event` value. A generic name's has no privilege levels."""
    general: list[int] = field(default_factory=lambda: list(GENERAL_COUNTERS))
    fixed: int | None = None
    counts: str = "unknown"
    needs: list[str] = field(default_factory=list)
    workarounds: Mapping[str, object] = field(default_factory=dict)
    """Fields of the plan's group."""
    precise: bool = False
    alone: bool = False
    """The core's other general counters must be idle."""
    decoded: str = ""
    steps: list[str] = field(default_factory=list)
    """Writes to the second register that some events have."""
    second: int | None = None
    """A generic name's value for that register."""
    pebs_counters: Collection[int] | None = None
    """The general counters on which it can do PEBS, if its maker's list says."""

    def encode(self, driver: str, levels: Collection[str]) -> int:
        """`levels` is the default: it applies unless a raw code names a level itself."""
        if levels_in(self.code, driver):
            return self.code
        return self.code | sum(_level_bits(driver)[level] for level in levels)


def levels_in(code: int, driver: str) -> list[str]:
    return [level for level, bit in _level_bits(driver).items() if code & bit]


def _level_bits(driver: str) -> dict[str, int]:
    if driver == "netburst":
        return {level: bit << _PLAN_ESCR_SHIFT for level, bit in _ESCR_T0_LEVEL.items()}
    return _EVTSEL_LEVEL


def escr_of(code: int, counter: int) -> tuple[int, int, int]:
    """Which ESCR feeds a NetBurst counter: its block, the CCCR's select, and its side."""
    side = (counter >> 1 if counter < 16 else counter) & 1
    return min(counter // 4, 3), code >> _CCCR_ESCR_SELECT_SHIFT & 7, side


def with_mode(code: int, mode: int) -> int:
    """On NetBurst, a counter in `also` must bring its own active-thread value."""
    return code & ~(3 << _CCCR_MODE_SHIFT) | mode << _CCCR_MODE_SHIFT if is_netburst_code(code) else code


def mode_of(code: int) -> int:
    """NetBurst's active-thread value."""
    return code >> _CCCR_MODE_SHIFT & 3


def escr_value(code: int) -> int:
    return code >> _PLAN_ESCR_SHIFT


def is_netburst_code(code: int) -> bool:
    """An ESCR's event select lies above every bit of an architectural event select."""
    return bool(escr_value(code) >> _ESCR_SELECT_SHIFT)


def read_event(name: str, row: Table) -> Event:
    """One of `events` in chips.toml, without what the maker's list adds. Its keys are:

    listed: The maker's names for the event. The first that the processor has gives the code
    select, mask, escr, second, name: In its place: the code, NetBurst's ESCR select, the second MSR's value,
        and libpfm4's name
    any_thread, invert, cmask, in_tx, in_tx_cp, bit_43: Further fields of the event select
    counters, counts: The general counters and the quantity, where the constraints would give others
    needs, workarounds: What keeps a known erratum out of other checks
    """
    row.allow((*_KEYS, *_MODIFIERS))
    select, mask = row.get("select", int, 0), row.get("mask", int, 0)
    if "escr" in row:
        escr = select << _ESCR_SELECT_SHIFT | mask << _ESCR_MASK_SHIFT
        code = escr << _PLAN_ESCR_SHIFT | row.get("escr", int) << _CCCR_ESCR_SELECT_SHIFT
    else:
        code = ListedEvent(name, (select,), (mask,)).value
        code |= sum(row.get(key, int, 0) << shift for key, shift in _MODIFIERS.items())
    return Event(
        name=name,
        code=code,
        general=row.numbers("counters", GENERAL_COUNTERS) if "counters" in row else list(GENERAL_COUNTERS),
        needs=row.strings("needs"),
        workarounds=row.table("workarounds").values,
        second=row.get("second", int) if "second" in row else None,
    )
