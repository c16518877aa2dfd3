"""Checks files of Intel microcode updates (SDM volume 3, "Microcode Update Facilities")."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.processors.signature import Signature

MOST_BYTES = 8 << 20
_HEADER = struct.Struct("<9I12x")
_TABLE_HEADER_BYTES = 20
_TABLE_ENTRY = struct.Struct("<3I")
# The oldest updates leave both sizes at zero.
_OLD_SIZES = 2000, 2048


def read_microcode(paths: Sequence[Path], signature: Signature | None = None) -> bytes:
    """Of a folder's updates, only those for the signature, if that is known."""
    updates: list[bytes] = []
    for path in paths:
        if not path.is_dir():
            updates += _updates(path)
            continue
        files = update_files(path)
        own = [each for file in files for each in _updates(file) if not signature or _is_for(each, signature)]
        if signature and not own:
            name = f"{signature.family:02x}-{signature.model:02x}-{signature.stepping:02x}"
            raise UsageError(f"{path} has no update for this processor, {name}")
        updates += own
    return b"".join(updates)


def update_files(folder: Path) -> list[Path]:
    if files := sorted(each for each in folder.iterdir() if each.is_file() and _is_update(each)):
        return files
    raise UsageError(f"{folder} has no file of Intel microcode updates")


def revisions_for(updates: bytes, signature: Signature | None = None) -> list[int]:
    """In rising order."""
    return sorted({_revision(each) for each in _split(updates) if not signature or _is_for(each, signature)})


def up_to(updates: bytes, revision: int) -> bytes:
    return b"".join(each for each in _split(updates) if _revision(each) <= revision)


def _revision(update: bytes) -> int:
    return int.from_bytes(update[4:8], "little", signed=True)


def _is_update(path: Path) -> bool:
    """A folder of them may also hold a licence, or notes."""
    with path.open("rb") as file:
        return file.read(4) == (1).to_bytes(4, "little")


def _is_for(update: bytes, signature: Signature) -> bool:
    _, _, _, first, _, _, _, size, _ = _HEADER.unpack_from(update)
    table = update[_HEADER.size + (size or _OLD_SIZES[0]) + _TABLE_HEADER_BYTES :]
    numbers = [first, *(entry[0] for entry in _TABLE_ENTRY.iter_unpack(table))]
    own = (signature.family, signature.model, signature.stepping)
    return any(
        ((n >> 8 & 0xF) + (n >> 20 & 0xFF), n >> 4 & 0xF | n >> 12 & 0xF0, n & 0xF) == own for n in numbers
    )


def _updates(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if not data:
        raise UsageError(f"{path} is empty; it should hold Intel microcode updates")
    if len(data) > MOST_BYTES:
        raise UsageError(f"{path} is over 8 MiB; give only the microcode for your processors")
    try:
        yield from _split(data)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def _split(data: bytes) -> Iterator[bytes]:
    offset = 0
    while offset < len(data):
        try:
            length = _check_update(memoryview(data)[offset:])
        except ValueError as error:
            raise ValueError(f"the microcode update at byte {offset} {error}") from None
        yield data[offset : offset + length]
        offset += length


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
