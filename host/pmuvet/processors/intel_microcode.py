"""Checks files of Intel microcode updates (SDM volume 3, "Microcode Update Facilities")."""

import struct

from pmuvet.processors.update import Update

MAGIC = (1).to_bytes(4, "little")
_HEADER = struct.Struct("<9I12x")
_TABLE_HEADER_BYTES = 20
_TABLE_ENTRY = struct.Struct("<3I")
# The oldest updates leave both sizes at zero.
_OLD_SIZES = 2000, 2048


def read_first(data: memoryview) -> tuple[list[Update], int]:
    """The first update, and its length."""
    update = bytes(data[: _check_update(data)])
    _, _, _, first, _, _, _, size, _ = _HEADER.unpack_from(update)
    table = update[_HEADER.size + (size or _OLD_SIZES[0]) + _TABLE_HEADER_BYTES :]
    signatures = [first, *(entry[0] for entry in _TABLE_ENTRY.iter_unpack(table))]
    return [Update(update, int.from_bytes(update[4:8], "little", signed=True), signatures)], len(update)


def _check_update(data: memoryview) -> int:
    """Gives the length of the first update."""
    if len(data) < _HEADER.size:
        raise ValueError("is cut short")
    version, _, _, signature, checksum, loader, flags, size, total = _HEADER.unpack_from(data)
    if version != 1:
        raise ValueError(f"has header version {version:#x}, not 1; give a binary file of Intel's or AMD's")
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
