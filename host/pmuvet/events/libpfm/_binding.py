"""The few calls of libpfm4 that pmuvet needs. The library is loaded at the first of them."""

import ctypes
import functools
import os
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass

from pmuvet.base.tools import missing
from pmuvet.events.model import NoLibrary

LIBRARY = "libpfm.so.4"

_PMU_IDS = range(2048)
_PMU_TYPE_CORE = 1
_OS_NONE = 0
_PLM = {"k": 0x1, "u": 0x8}
_ATTRIBUTE_UMASK = 1
_ATTRIBUTE_MODIFIERS = (2, 3)
_EVENT_PRECISE = 1 << 0
_ATTRIBUTE_PRECISE = 1 << 1
_MOST_CODES = 8


def _members(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class _PmuInfo(ctypes.Structure):
    _fields_ = (
        *_members(c_char_p, "name description"),
        ("size", c_size_t),
        *_members(c_int, "pmu type events first_event codes counters fixed_counters flags"),
    )


class _EventInfo(ctypes.Structure):
    _fields_ = (
        *_members(c_char_p, "name description equivalent"),
        ("size", c_size_t),
        ("code", c_uint64),
        *_members(c_int, "pmu data_type index attributes reserved flags"),
    )


class _AttributeInfo(ctypes.Structure):
    _fields_ = (
        *_members(c_char_p, "name description equivalent"),
        ("size", c_size_t),
        ("code", c_uint64),
        *_members(c_int, "type index control flags"),
        ("default", c_uint64),
    )


class _EncodeArgument(ctypes.Structure):
    _fields_ = (
        ("codes", POINTER(c_uint64)),
        ("qualified", POINTER(c_void_p)),
        ("size", c_size_t),
        *_members(c_int, "count index"),
    )


@dataclass(frozen=True)
class UnitMask:
    name: str
    code: int
    precise: bool


@dataclass(frozen=True)
class Entry:
    """An event as the table lists it."""

    name: str
    equivalent: str
    """The string for which it is an alias, if it is one."""
    precise: bool
    masks: dict[str, UnitMask]
    """By upper-case name."""
    modifiers: tuple[str, ...]


class Refused(Exception):
    """The library would not encode a string; the message is its own."""


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(LIBRARY)
    except OSError:
        raise NoLibrary(f"libpfm4's event names need the library: {missing(LIBRARY, 'libpfm4')}") from None
    library.pfm_strerror.restype = c_char_p
    library.free.argtypes = [c_void_p]
    theirs = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("LIBPFM_")}
    os.environ["LIBPFM_ENCODE_INACTIVE"] = "1"
    try:
        status = library.pfm_initialize()
    finally:
        del os.environ["LIBPFM_ENCODE_INACTIVE"]
        os.environ.update(theirs)
    if status:
        raise NoLibrary(f"libpfm4 did not start: {library.pfm_strerror(status).decode()}")
    return library


@functools.cache
def core_pmus() -> dict[str, int]:
    """Each core PMU's name, and the index of its first event."""
    found = {}
    for number in _PMU_IDS:
        info = _PmuInfo()
        if _library().pfm_get_pmu_info(number, byref(info)) == 0 and info.type == _PMU_TYPE_CORE:
            found[info.name.decode()] = info.first_event
    return found


@functools.cache
def entries(pmu: str) -> dict[str, Entry]:
    """A table's events in its own order, by upper-case name."""
    library, found = _library(), dict[str, Entry]()
    index = core_pmus()[pmu]
    while index != -1:
        info = _EventInfo()
        if library.pfm_get_event_info(index, _OS_NONE, byref(info)) == 0:
            found.setdefault(info.name.decode().upper(), _entry(index, info))
        index = library.pfm_get_event_next(index)
    return found


def _entry(index: int, info: _EventInfo) -> Entry:
    masks, modifiers = dict[str, UnitMask](), []
    for number in range(info.attributes):
        item = _AttributeInfo()
        if _library().pfm_get_event_attr_info(index, number, _OS_NONE, byref(item)):
            continue
        name = item.name.decode()
        if item.type == _ATTRIBUTE_UMASK:
            masks.setdefault(name.upper(), UnitMask(name, item.code, bool(item.flags & _ATTRIBUTE_PRECISE)))
        elif item.type in _ATTRIBUTE_MODIFIERS:
            modifiers.append(name)
    equivalent, precise = (info.equivalent or b"").decode(), bool(info.flags & _EVENT_PRECISE)
    return Entry(info.name.decode(), equivalent, precise, masks, tuple(modifiers))


def encode(pmu: str, text: str, plm: str) -> tuple[tuple[int, ...], str]:
    """The register values, and the library's qualified string without the PMU's name."""
    library = _library()
    codes, pointer = (c_uint64 * _MOST_CODES)(), c_void_p()
    argument = _EncodeArgument(codes, ctypes.pointer(pointer), 0, _MOST_CODES, 0)
    levels = sum(_PLM[level] for level in plm)
    status = library.pfm_get_os_event_encoding(f"{pmu}::{text}".encode(), levels, _OS_NONE, byref(argument))
    if status:
        raise Refused(library.pfm_strerror(status).decode())
    qualified = ctypes.string_at(pointer).decode()
    library.free(pointer)
    return tuple(codes[: argument.count]), qualified.partition("::")[2]
