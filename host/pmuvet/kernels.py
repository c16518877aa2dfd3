"""Reads what an assembled kernel declares about itself (docs/kernels.md)."""

import struct
from dataclasses import dataclass
from pathlib import Path

from pmuvet.errors import UsageError
from pmuvet.tools import built_file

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

_MAGIC = b"PVK1"
# Magic, size, name, description and turns; then offsets and flags, which only the firmware needs.
_HEADER = struct.Struct("<4sI24s80sI28x")
_COUNTS = struct.Struct(f"<{len(QUANTITIES)}i")


@dataclass(frozen=True)
class Kernel:
    name: str
    about: str
    turns: int
    per_turn: dict[str, int]
    once: dict[str, int]


def read_kernel(path: Path) -> Kernel:
    blob = path.read_bytes()
    if not blob.startswith(_MAGIC) or len(blob) < _HEADER.size + 2 * _COUNTS.size:
        raise UsageError(f"{path} is not an assembled kernel")
    _, _, name, about, turns = _HEADER.unpack_from(blob)
    per_turn = _counts(blob, _HEADER.size)
    once = _counts(blob, _HEADER.size + _COUNTS.size)
    return Kernel(_text(name), _text(about), turns, per_turn, once)


def shipped_kernels() -> dict[str, Kernel]:
    kernels = map(read_kernel, sorted(built_file("kernels").glob("*.bin")))
    return {kernel.name: kernel for kernel in kernels}


def _text(padded: bytes) -> str:
    return padded.partition(b"\0")[0].decode("ascii", "replace")


def _counts(blob: bytes, offset: int) -> dict[str, int]:
    counts = zip(QUANTITIES, _COUNTS.unpack_from(blob, offset), strict=True)
    return {quantity: count for quantity, count in counts if count}
