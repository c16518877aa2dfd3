"""What a program does, before the model says what it should see."""

from typing import NamedTuple

# A select's bits, which are the same for both vendors.
USR, OS, EDGE, INT, EN, INV = (1 << bit for bit in (16, 17, 18, 20, 22, 23))
CMASK_SHIFT = 24
CMASK = 0xFF << CMASK_SHIFT
EVENT = 0xF_0000_FFFF
"""The event's number and unit mask. Only AMD has bits 35:32."""
HIGH_EVENT_BITS = 0xF << 32
GUEST_ONLY, HOST_ONLY = 1 << 40, 1 << 41
AMD_IGNORED = 0xFFFF_F4F0_0020_0000
"""Real chips keep bit 19, and the workaround of erratum 1292 uses bit 43."""

FIRST_FIXED = 32
"""A fixed counter goes by its bit in the global registers."""
FIXED_OS, FIXED_USR, FIXED_INT = 1, 2, 8
FREEZE_ON_PMI, CTR_FRZ = 1 << 12, 1 << 59
LVT_NMI, LVT_MASKED = 4 << 8, 1 << 16

# Registers, by the names that scripts have for them (processors/msrs.toml).
SELECTS = ("PERFEVTSEL", "V6_PERFEVTSEL", "PERF_CTL", "LEGACY_PERFEVTSEL")
COUNTS = ("PMC", "A_PMC", "V6_PMC", "FIXED_CTR", "V6_FIXED_CTR", "PERF_CTR", "LEGACY_PMC")
FIXED_CONTROL, GLOBAL_CONTROL, DEBUG_CONTROL, LVT = "FIXED_CTR_CTRL", "GLOBAL_CTRL", "DEBUGCTL", "LVTPC"
STATUS, STATUS_RESET, STATUS_SET = "GLOBAL_STATUS", "GLOBAL_STATUS_RESET", "GLOBAL_STATUS_SET"
RDPMC, INTERRUPTS = "rdpmc", "interrupts"
"""These are read as a register is."""
BAD_RDPMC = "bad rdpmc"
"""Its `counter` is an index that no counter has."""


class Register(NamedTuple):
    name: str
    counter: int | None = None


class Write(NamedTuple):
    register: Register
    value: int


class Read(NamedTuple):
    register: Register


class RunLoop(NamedTuple):
    gate: Write | None = None
    """It is made just before the loop, and undone just after."""


Action = Write | Read | RunLoop


class Program(NamedTuple):
    actions: tuple[Action, ...]
    kernel: str = "loop"
    ring: int = 0
    turns: int = 300


def as_select(control: int) -> int:
    """Takes a fixed counter's four bits of control."""
    bits = {FIXED_OS: OS | EN, FIXED_USR: USR | EN, FIXED_INT: INT}
    select = 0
    for bit in filter(control.__and__, bits):
        select |= bits[bit]
    return select
