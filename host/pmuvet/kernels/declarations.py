"""Reads what an assembled kernel declares about itself (docs/kernels.md)."""

import functools
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.tools import built_file

QUANTITIES = (
    "instructions",
    "branches",
    "conditional",
    "taken",
    "not_taken",
    "calls",
    "returns",
    "far",
    "loads",
    "stores",
    "locked",
    "x87",
)

ARITHMETIC = (
    *(f"fp_{width}_{precision}" for width in ("scalar", 128, 256, 512) for precision in ("single", "double")),
    *(f"fp_{width}_half" for width in ("scalar", "complex", 128, 256, 512)),
    *(
        f"{kind}_flops_{each}"
        for kind in ("add", "multiply", "divide", "fma")
        for each in ("single", "double")
    ),
)
"""Intel's perfmon data vouches for their events only with DAZ and FTZ set, which bear on denormals."""
FURTHER_QUANTITIES = (
    *("indirect_jumps", "indirect_calls", "divides", "split_loads", "split_stores", "faults", "fp_divides"),
    *ARITHMETIC,
)
"""Those that only the host knows. A kernel that does not name one has none of it."""
BANDS = ("mispredicts", "l1_misses", "l2_misses", "l3_misses", "tlb_misses")
"""What is only expected within a band. A kernel that does not name one says nothing of it."""
MEMORY_QUANTITIES = frozenset({"loads", "stores", "split_loads", "split_stores", "locked"})
"""What a microcoded kernel leaves open."""

_MAGIC = b"PVK1"
# Magic, size, name, description and turns; where the set-up code, the body, the closing write and the map
# are; the map's steps; flags.
_HEADER = struct.Struct("<4sI24s80s2I4x5I")
_PRIVILEGED, _MICROCODED, _USER_ONLY = 2, 4, 8
_COUNTS = struct.Struct(f"<{len(QUANTITIES)}i")


@dataclass(frozen=True)
class Kernel:
    name: str
    about: str
    turns: int
    per_turn: dict[str, int]
    once: dict[str, int]
    rings: tuple[int, ...]
    microcoded: bool
    blob: bytes = field(repr=False)
    declared: tuple[str, ...] = ()
    """For a user's kernel, the quantities that its source gives or that were worked out."""
    further: dict[str, int] = field(default_factory=dict)
    bands: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Like `further`, for one turn."""
    body: int = 0
    close: int = 0
    """The offsets of the turn's first instruction and of the closing write."""
    setup: int = 0
    source: str = field(default="", repr=False)
    """For a user's kernel that includes no other file and is short enough for the log: its code."""

    @property
    def declaration(self) -> dict[str, int]:
        """Every quantity for one turn, but those that it leaves open."""
        counts = dict.fromkeys((*QUANTITIES, *FURTHER_QUANTITIES), 0) | self.per_turn | self.further
        return {name: n for name, n in counts.items() if not (self.microcoded and name in MEMORY_QUANTITIES)}

    @property
    def in_all(self) -> dict[str, int]:
        """In the kernel's own turns: what a count is expected to read."""
        return {quantity: count * self.turns for quantity, count in self.per_turn.items()}


def parse_kernel(blob: bytes, origin: object) -> Kernel:
    if not blob.startswith(_MAGIC) or len(blob) < _HEADER.size + 2 * _COUNTS.size:
        raise UsageError(f"{origin}: not a kernel: the `kernel` macro must come before any code or data")
    _, size, name, about, turns, setup, body, close, step_map, steps, flags = _HEADER.unpack_from(blob)
    per_turn = _counts(blob, _HEADER.size)
    once = _counts(blob, _HEADER.size + _COUNTS.size)
    rings = tuple(ring for ring, bar in ((0, _USER_ONLY), (3, _PRIVILEGED)) if not flags & bar)
    kernel = Kernel(_text(name), _text(about), turns, per_turn, once, rings, bool(flags & _MICROCODED), blob)
    notes = blob[step_map + 2 * steps : size]
    further = {key.decode(): int(count) for key, count in re.findall(rb"([a-z]\w+)=(\d+) ", notes)}
    bands = {
        key.decode(): (float(least), float(most))
        for key, least, most in re.findall(rb"([a-z]\w+)=(\d+(?:\.\d+)?):(\d+(?:\.\d+)?) ", notes)
    }
    for key in further.keys() - FURTHER_QUANTITIES | bands.keys() - BANDS:
        raise UsageError(
            f"{origin}: {unknown('quantity', key, FURTHER_QUANTITIES if key in further else BANDS)}"
        )
    return replace(kernel, further=further, bands=bands, body=body, close=close, setup=setup)


def may_trap(code: bytes) -> bool:
    """Whether it has the bytes of an instruction of ring 3 that a hypervisor can intercept.

    They are CPUID, RDTSC, RDPMC, the groups of RDTSCP and RDRAND, and PAUSE (APM volume 2, appendix B; SDM
    volume 3, "Instructions That Cause VM Exits").
    """
    return any(bytes.fromhex(opcode) in code for opcode in ("0fa2", "0f31", "0f33", "0f01", "0fc7", "f390"))


def with_counts(kernel: Kernel, per_turn: Mapping[str, int]) -> Kernel:
    """The same code, declared to do these in a turn."""
    counts = _COUNTS.pack(*(per_turn.get(quantity, 0) for quantity in QUANTITIES))
    blob = kernel.blob[: _HEADER.size] + counts + kernel.blob[_HEADER.size + _COUNTS.size :]
    return replace(kernel, per_turn=_counts(blob, _HEADER.size), blob=blob)


@functools.cache
def shipped_kernels() -> dict[str, Kernel]:
    return _kernels_in("kernels")


@functools.cache
def special_kernels() -> dict[str, Kernel]:
    """Those that only a check or two use. The runners do not hold them, so they travel in the plan."""
    return _kernels_in("kernels/special")


def _kernels_in(folder: str) -> dict[str, Kernel]:
    kernels = (parse_kernel(path.read_bytes(), path) for path in sorted(built_file(folder).glob("*.bin")))
    return {kernel.name: kernel for kernel in kernels}


def _text(padded: bytes) -> str:
    return padded.partition(b"\0")[0].decode("ascii", "replace")


def _counts(blob: bytes, offset: int) -> dict[str, int]:
    counts = zip(QUANTITIES, _COUNTS.unpack_from(blob, offset), strict=True)
    return {quantity: count for quantity, count in counts if count}
