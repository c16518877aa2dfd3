"""The firmware and its plan as a PVH kernel, which a hypervisor's guest boots (linux/guest/pvh.asm)."""

import struct

from pmuvet.base.tools import built_file
from pmuvet.image.embed import Segment, elf_with_plan, segments_of

# The System V ABI's "Object Files": the entry and the table of segments, and that table's length.
_ENTRY, _SEGMENTS = 24, 56
_LOAD, _NOTE, _ANY_ACCESS, _PAGE = 1, 4, 7, 0x1000
_HEAD = struct.Struct("<4I")


def pvh_kernel(plan: str) -> bytes:
    file = bytearray(elf_with_plan(built_file("pmuvet.elf").read_bytes(), plan.encode()))
    loader = bytearray(built_file("pvh.bin").read_bytes())
    address, start, note_size, _ = _HEAD.unpack_from(loader)
    _HEAD.pack_into(loader, 0, address, start, note_size, *struct.unpack_from("<Q", file, _ENTRY))
    file += bytes(-len(file) % _PAGE)
    note = address + _HEAD.size
    segments = [
        Segment(_LOAD, _ANY_ACCESS, len(file), address, address, len(loader), len(loader), _PAGE),
        *(segment for segment in segments_of(file) if segment.kind == _LOAD),
        Segment(_NOTE, _ANY_ACCESS, len(file) + _HEAD.size, note, note, note_size, note_size, 4),
    ]
    file += loader
    struct.pack_into("<2Q", file, _ENTRY, start, len(file))
    struct.pack_into("<H", file, _SEGMENTS, len(segments))
    return bytes(file) + b"".join(segment.packed() for segment in segments)
