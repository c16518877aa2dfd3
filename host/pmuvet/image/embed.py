"""Puts the plan inside the firmware's own file, for a boot that brings no other (efi/bare/embedded.c)."""

import struct
from typing import NamedTuple

_MARK = b"pmuvet-plan-at:\0"
_PAGE = 0x1000
# Microsoft's "PE Format": offsets from the signature.
_PE_POINTER, _SECTIONS, _OPTIONAL_SIZE, _OPTIONAL, _FILE_ALIGNMENT = 0x3C, 6, 20, 24, 60
_DATA_SIZE, _IMAGE_SIZE, _CHECKSUM = 32, 80, 88
_SECTION = struct.Struct("<8s4I12xI")
_READABLE_DATA = 0x40000040
# The System V ABI's "Object Files" and "Program Loading".
_SEGMENTS_OFFSET, _SEGMENTS = 32, 56
_SEGMENT = struct.Struct("<2I6Q")
_LOAD, _READABLE = 1, 4


class Segment(NamedTuple):
    kind: int
    access: int
    offset: int
    virtual: int
    physical: int
    file_size: int
    size: int
    alignment: int

    def packed(self) -> bytes:
        return _SEGMENT.pack(*self)


def segments_of(elf: bytearray) -> list[Segment]:
    table, count = _read(elf, "<Q", _SEGMENTS_OFFSET), _read(elf, "<H", _SEGMENTS)
    return [Segment(*_SEGMENT.unpack_from(elf, table + index * _SEGMENT.size)) for index in range(count)]


def efi_with_plan(binary: bytes, plan: bytes) -> bytes:
    """The plan is a section of its own, so that a signature covers it."""
    file = bytearray(binary)
    header = _read(file, "<I", _PE_POINTER)
    sections, alignment = _read(file, "<H", header + _SECTIONS), _read(file, "<I", header + _FILE_ALIGNMENT)
    address, size = _round_up(_read(file, "<I", header + _IMAGE_SIZE), _PAGE), _round_up(len(plan), alignment)
    _point_at(file, address, plan)
    file = file.ljust(_round_up(len(file), alignment), b"\0")
    entry = header + _OPTIONAL + _read(file, "<H", header + _OPTIONAL_SIZE) + sections * _SECTION.size
    _claim(file, entry, _SECTION.pack(b".plan", len(plan), address, size, len(file), _READABLE_DATA))
    struct.pack_into("<H", file, header + _SECTIONS, sections + 1)
    struct.pack_into("<I", file, header + _DATA_SIZE, _read(file, "<I", header + _DATA_SIZE) + size)
    struct.pack_into("<I", file, header + _IMAGE_SIZE, address + _round_up(len(plan), _PAGE))
    struct.pack_into("<I", file, header + _CHECKSUM, 0)
    return bytes(file) + plan.ljust(size, b"\0")


def elf_with_plan(binary: bytes, plan: bytes) -> bytes:
    """The plan is a further segment, after the last byte of the others."""
    file = bytearray(binary)
    table, count = _read(file, "<Q", _SEGMENTS_OFFSET), _read(file, "<H", _SEGMENTS)
    spans = [(each.virtual, each.virtual + each.size) for each in segments_of(file) if each.kind == _LOAD]
    address = _round_up(max(end for _, end in spans), _PAGE)
    _point_at(file, address - min(start for start, _ in spans), plan)
    file = file.ljust(_round_up(len(file), _PAGE), b"\0")
    segment = _SEGMENT.pack(_LOAD, _READABLE, len(file), address, address, len(plan), len(plan), _PAGE)
    _claim(file, table + count * _SEGMENT.size, segment)
    struct.pack_into("<H", file, _SEGMENTS, count + 1)
    return bytes(file) + plan


def is_firmware(file: bytes) -> bool:
    return file.startswith((b"MZ", b"\x7fELF")) and _MARK in file


def _point_at(file: bytearray, offset: int, plan: bytes) -> None:
    struct.pack_into("<2I", file, file.index(_MARK) + len(_MARK), offset, len(plan))


def _claim(file: bytearray, offset: int, entry: bytes) -> None:
    assert not any(file[offset : offset + len(entry)]), "the linker left no room for one more header"
    file[offset : offset + len(entry)] = entry


def _read(file: bytearray, form: str, offset: int) -> int:
    return int(struct.unpack_from(form, file, offset)[0])


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit
