"""Checks files of Intel microcode updates (SDM volume 3, "Microcode Update Facilities")."""

import struct
from pathlib import Path

from pmuvet.base.errors import UsageError

MOST_BYTES = 8 << 20
_HEADER = struct.Struct("<9I12x")
_TABLE_HEADER_BYTES = 20
_TABLE_ENTRY = struct.Struct("<3I")
# The oldest updates leave both sizes at zero.
_OLD_SIZES = 2000, 2048


def read_microcode(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if not data:
        raise UsageError(f"{path} is empty; it should hold Intel microcode updates")
    if len(data) > MOST_BYTES:
        raise UsageError(f"{path} is over 8 MiB; give only the microcode for your processors")
    offset = 0
    while offset < len(data):
        try:
            offset += _check_update(memoryview(data)[offset:])
        except ValueError as error:
            raise UsageError(f"{path}: the microcode update at byte {offset} {error}") from None
    return data


def _check_update(data: memoryview) -> int:
    """Gives the length of the first update."""
    if len(data) < _HEADER.size:
        raise ValueError("is cut short")
    version, _, _, signature, checksum, loader, flags, size, total = _HEADER.unpack_from(data)
    if version != 1:
        raise ValueError(f"has header version {version:#x}, not 1; give a file in Intel's binary format")
    if loader != 1:
        raise ValueError(f"has loader revision {loader:#x}, not 1")
    if not size:
        size, total = _OLD_SIZES
    end = _HEADER.size + size
    if size % 4 or total % 1024 or total < end:
        raise ValueError(f"has impossible sizes: {size} bytes of data in {total}")
    if total > len(data):
        raise ValueError(f"is cut short: {len(data)} of {total} bytes")
    if not signature:
        raise ValueError("names no processor: its signature is 0")
    if _sum(data[:end]):
        raise ValueError("has a wrong checksum")
    if total > end:
        _check_table(data[end:total], signature + flags + checksum)
    return int(total)


def _check_table(table: memoryview, header_sum: int) -> None:
    count = int.from_bytes(table[:4], "little")
    if len(table) != _TABLE_HEADER_BYTES + count * _TABLE_ENTRY.size:
        raise ValueError("has an extended signature table of the wrong size")
    entries = _TABLE_ENTRY.iter_unpack(table[_TABLE_HEADER_BYTES:])
    if _sum(table) or any((sum(entry) - header_sum) % 2**32 for entry in entries):
        raise ValueError("has a wrong checksum in its extended signature table")


def _sum(data: memoryview) -> int:
    return int(sum(struct.unpack(f"<{len(data) // 4}I", data))) % 2**32
