"""What each PMU's counters can count (docs/events.md gives the sources).

A code is `EVENT`, `EVENT/UMASK` or `FIRST-LAST`, in hexadecimal. The narrowest that matches wins.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

Counters = tuple[int, ...]


@dataclass(frozen=True)
class Rules:
    general: dict[Counters, str] = field(default_factory=dict)
    fixed: dict[int, str] = field(default_factory=dict)
    alone: str = ""
    counts: dict[str, str] = field(default_factory=dict)
    pebs: Literal["none", "table", "all"] = "table"


_LOW = (0, 1, 2, 3)
_FIXED = {0: "C0/00 00/01", 1: "3C/00 00/02", 2: "00/03"}
_COUNTS = {"instructions": "C0/00 00/01", "branches": "C4/00"}
_MEMORY = {"loads": "D0/81", "stores": "D0/82"}

ARCHITECTURAL_RULES = Rules(fixed=_FIXED, counts=_COUNTS)
_YONAH = Rules({(0,): "14 C1", (1,): "11 12 13 19"}, counts=_COUNTS, pebs="none")
_CORE2 = Rules(
    {(0,): "10 14 18 A1 C9 CB", (1,): "11 12 13 19"},
    _FIXED,
    counts=_COUNTS | {"loads": "C0/01", "stores": "C0/02", "not_taken": "C4/03"},
)
_NEHALEM = Rules(
    {(0, 1): "40-43 4C 4E 51-53 63", (2,): "B7", (3,): "0B/10"},
    _FIXED,
    counts={
        "instructions": "C0/00 C0/01 00/01",
        "branches": "C4/00 C4/04",
        "conditional": "C4/01",
        "calls": "C4/02",
        "loads": "0B/01",
        "stores": "0B/02",
    },
)
_WESTMERE = replace(_NEHALEM, general={(0, 1): "4C 4E 51 52 63", (0,): "60 B3", (3,): "0B/10"})

_BRANCH_KINDS = {"calls": "C4/02", "returns": "C4/08", "not_taken": "C4/10", "taken": "C4/20", "far": "C4/40"}
_BRIDGE_COUNTS = _NEHALEM.counts | _BRANCH_KINDS | _MEMORY
_BRIDGE_LOW = "9C B7 BB C4/04 C5/04 CA/1E D0-D4"
_SANDY_BRIDGE = Rules(
    {_LOW: f"{_BRIDGE_LOW} A3/04 A3/05", (1,): "C0/01", (2,): "48/01 A3/02 A3/06", (3,): "CD"},
    _FIXED,
    "C0/01 CD/01 CD/02",
    _BRIDGE_COUNTS,
)


def _after_sandy_bridge(low: str, alone: str) -> Rules:
    low = f"{_BRIDGE_LOW} A3/02 A3/04 A3/05 A3/06 {low}"
    general: dict[Counters, str] = {_LOW: low, (1,): "C0/01", (2,): "48/01 A3/08 A3/0C", (3,): "CD"}
    return Rules(general, _FIXED, alone, _BRIDGE_COUNTS)


_IVY_BRIDGE = _after_sandy_bridge("", "CD/01 CD/02")
_HASWELL = _after_sandy_bridge("BC C9", "CD/01")
_BROADWELL = _after_sandy_bridge("A0 BC C7 C9", "CD/01")
_SKYLAKE = Rules(
    {_LOW: "A3/14 B7 BB C4/04 C5/04 C6 CD D0-D4", (1,): "C0/01"}, _FIXED, "C6/01 CD/01", _BRIDGE_COUNTS
)

_COVE_FIXED = _FIXED | {0: "C0/00 C0/01 00/01", 3: "00/04"}
_COVE_COUNTS = _BRIDGE_COUNTS | {"branches": "C4/00", "conditional": "C4/11"}
_COVE_STALLS = "A3/01 A3/02 A3/05 A3/06 A3/08 A3/0C"
_ICE_LAKE = Rules(
    {
        _LOW: f"03 07 08 24 28 32 48-56 60 79-87 {_COVE_STALLS} A8 AB B0 B7 BB BD D0-D4 E6 F0-F4",
        (): "C0/01",
    },
    _COVE_FIXED,
    "C6/01 CD/01",
    _COVE_COUNTS,
    "all",
)
_GOLDEN_COVE = Rules(
    {
        _LOW: f"03 11-13 20-2D 40-61 75 76 79 80 83 87 {_COVE_STALLS} D0-D4",
        (0,): "A4/04 A4/08 CD/02",
        (1, 2, 3, 4, 5, 6, 7): "CD/01",
        (): "C0/01",
    },
    _COVE_FIXED,
    "AD/40 C2/04 C6/01 C6/02 C6/03 CD/01",
    _COVE_COUNTS,
    "all",
)
_LION_COVE = Rules(
    {
        _LOW: "20 D0-D4",
        (0,): "A4/04 A4/08",
        (2,): "48 75",
        (3,): "A4/10 B1/01",
        (0, 1): "CD/02",
        (2, 3, 4, 5, 6, 7, 8, 9): "CD/01",
    },
    _FIXED | {3: "00/04"},
    _GOLDEN_COVE.alone,
    _COUNTS | _BRANCH_KINDS | _MEMORY,
    "all",
)
_E_CORE = Rules(
    {(0, 1): "D0/05"},
    _FIXED,
    "D0/05 D0/06",
    _COUNTS
    | _MEMORY
    | {"conditional": "C4/7E", "taken": "C4/C0", "calls": "C4/F9", "returns": "C4/F7", "far": "C4/BF"},
    "all",
)

# AMD's branch events take in interrupts and exceptions, which a kernel's window does not have.
AMD_RULES = Rules(counts={"instructions": "C0/00", "branches": "C2/00", "returns": "C8/00"}, pebs="none")
_ZEN = replace(AMD_RULES, counts=AMD_RULES.counts | {"conditional": "D1/00"})
_AMD_15H = replace(
    AMD_RULES,
    general={
        (3, 4, 5): "00-1F",
        (3,): "00 03 04 0B 0D 2D",
        (0, 3): "2E",
        (0, 1, 2): "23 31 43 45 46 54 55 60-9F D0-DA 160-19F 1D0-1DF",
        (0,): "8F 187 188",
        (0, 1, 2, 3, 4, 5): "1D6 1D8",
        (): "E0-FF 1E0-1FF",
    },
)

BY_NAME = {
    name: rules
    for names, rules in (
        ("yonah", _YONAH),
        ("core", _CORE2),
        ("nhm nhm_ex", _NEHALEM),
        ("wsm wsm_dp", _WESTMERE),
        ("snb snb_ep", _SANDY_BRIDGE),
        ("ivb ivb_ep", _IVY_BRIDGE),
        ("hsw hsw_ep", _HASWELL),
        ("bdw bdw_ep", _BROADWELL),
        ("skl skx clx", _SKYLAKE),
        ("icl icx", _ICE_LAKE),
        ("spr", _GOLDEN_COVE),
        ("lunarlake", _LION_COVE),
        ("e-core", _E_CORE),
        ("knc", Rules(pebs="none")),
        ("amd64_fam15h_interlagos", _AMD_15H),
        ("amd64_fam17h amd64_fam17h_zen1 amd64_fam17h_zen2 amd64_fam19h_zen3 amd64_fam19h_zen4", _ZEN),
    )
    for name in names.split()
}
"""By pmuvet's name for a processor, or libpfm4's for its table."""

# NetBurst: the event selects that each block of counters has, by the CCCR's ESCR select.
# Counter 1 is left out because its enable is faulty.
NETBURST_BLOCKS: dict[Counters, dict[int, str]] = {
    (0, 2, 3): {0: "03", 2: "03", 3: "03 04 06 08 16 18", 6: "03 04 06 08 13 16 17", 7: "0C"},
    (0,): {7: "05"},
    (2, 3): {6: "1A", 7: "06"},
    (4, 5, 6, 7): {0: "05 09", 1: "06"},
    (8, 9, 10, 11): {1: "02 04 08 0A 0C 0E 1A 34", 2: "08", 5: "05"},
    (12, 13, 14, 15, 16, 17): {2: "02", 4: "02 03 07", 5: "03 06 08 09 0C"},
}
NETBURST_SHARED_CODES: dict[tuple[int, int], dict[str, Counters]] = {
    (1, 0x01): {"TC_deliver_mode": (4, 5, 6, 7), "resource_stall": (12, 13, 14, 15, 16, 17)},
    (2, 0x04): {"retired_branch_type": (4, 5, 6, 7), "load_port_replay": (8, 9, 10, 11)},
    (2, 0x05): {"retired_mispred_branch_type": (4, 5, 6, 7), "store_port_replay": (8, 9, 10, 11)},
    (4, 0x01): {"page_walk_type": (0, 2, 3), "uops_retired": (12, 13, 14, 15, 16, 17)},
    (5, 0x02): {"memory_cancel": (8, 9, 10, 11), "machine_clear": (12, 13, 14, 15, 16, 17)},
}
"""Pairs of ESCR select and event select that mean a different event on each block."""
NETBURST_PEBS = {(5, 0x08), (5, 0x09), (5, 0x0C)}
NETBURST_COUNTS = {
    (4, 0x02, 0x3): "instructions",
    (4, 0x02, 0x1): "instructions",
    (4, 0x07, 0x1): "instructions",
    (5, 0x06, 0xF): "branches",
    (5, 0x06, 0x3): "not_taken",
}
"""By ESCR select, event select and event mask."""
