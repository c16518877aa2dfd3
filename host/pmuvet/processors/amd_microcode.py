"""Checks AMD's microcode containers, by Linux's arch/x86/kernel/cpu/microcode/amd.c."""

import struct

from pmuvet.processors.update import Update

MAGIC = b"DMA\0"
_CONTAINER = struct.Struct("<4s2I")
_TABLE_ENTRY = struct.Struct("<I8xH2x")
_SECTION = struct.Struct("<2I")
_PATCH = struct.Struct("<4xI16xH38x")
_TABLE_TYPE, _PATCH_TYPE = 0, 1
_FIRST_ZEN = 0x17


def is_container(data: bytes | memoryview) -> bool:
    return data[:4] == MAGIC


def read_first(data: memoryview) -> tuple[list[Update], int]:
    """The first container's patches, each in a container of its own, and its length."""
    if len(data) < _CONTAINER.size:
        raise ValueError("is cut short")
    _, kind, size = _CONTAINER.unpack_from(data)
    if kind != _TABLE_TYPE or size % _TABLE_ENTRY.size:
        raise ValueError("does not begin with a table of processors")
    offset = _CONTAINER.size + size
    if offset > len(data):
        raise ValueError("is cut short in its table of processors")
    table = list(_TABLE_ENTRY.iter_unpack(data[_CONTAINER.size : offset]))
    updates = []
    while offset < len(data) and not is_container(data[offset:]):
        section = _section(data[offset:])
        updates.append(_alone(section, table))
        offset += len(section)
    if not updates:
        raise ValueError("has no patch")
    return updates, offset


def _section(data: memoryview) -> bytes:
    if len(data) < _SECTION.size:
        raise ValueError("is cut short")
    kind, size = _SECTION.unpack_from(data)
    if kind != _PATCH_TYPE or size < _PATCH.size:
        raise ValueError(f"has a section of type {kind:#x} and {size} bytes, which is not a patch")
    if size > len(data) - _SECTION.size:
        raise ValueError(f"is cut short: a patch has {len(data) - _SECTION.size} of {size} bytes")
    return bytes(data[: _SECTION.size + size])


def _alone(section: bytes, table: list[tuple[int, int]]) -> Update:
    revision, own_id = _PATCH.unpack_from(section, _SECTION.size)
    signatures = [signature for signature, its_id in table if its_id == own_id]
    if 0xF + (own_id >> 12) >= _FIRST_ZEN:  # The revision spells out its processor.
        signatures = [revision >> 20 << 16 | 0xF00 | revision >> 8 & 0xFF]
    entries = b"".join(_TABLE_ENTRY.pack(signature, own_id) for signature in signatures)
    return Update(_CONTAINER.pack(MAGIC, _TABLE_TYPE, len(entries)) + entries + section, revision, signatures)
