"""Identifies a processor from a `cpuid -r` dump, as runner/cpu/identity.c does from the chip."""

import re
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pmuvet.base.errors import UsageError
from pmuvet.base.text_files import read_text
from pmuvet.processors.catalogue import match_processor, microarchitecture
from pmuvet.processors.signature import Signature

_HEADING = re.compile(r"CPU(?: \d+)?:")
_WORD = "0x([0-9a-fA-F]{1,8})"
_ROW = re.compile(rf"{_WORD}(?: +{_WORD})?: +eax={_WORD} +ebx={_WORD} +ecx={_WORD} +edx={_WORD}")
_EXTENDED = 0x80000000
_NETBURST, _ZEN = 0xF, 0x17
_AMD_VENDORS = ("AuthenticAMD", "HygonGenuine")
_DRIVERS = {"GenuineIntel": "intel", "CentaurHauls": "zhaoxin", "  Shanghai  ": "zhaoxin"}
# The extended leaves that identification and the checks read: features, IBS, topology and AMD's PMU.
_EXTENDED_LEAVES = (0x80000001, 0x8000001B, 0x8000001E, 0x80000022)
_LEAST_FIXED = 3


class Leaf(NamedTuple):
    eax: int = 0
    ebx: int = 0
    ecx: int = 0
    edx: int = 0


class Pmu(NamedTuple):
    """As leaf 0xA or its AMD counterpart gives it, which on a hybrid chip is what the core types share."""

    driver: str | None = None
    version: int = 0
    general: int = 0
    width: int = 0
    fixed: int = 0
    any_thread: bool = False


def _bits(value: int, high: int, low: int) -> int:
    return value % (2 << high) >> low


def _bit(value: int, position: int) -> bool:
    return bool(value >> position & 1)


@dataclass(frozen=True)
class Thread:
    """One logical processor's leaves."""

    leaves: dict[tuple[int, int], Leaf]

    def read(self, leaf: int, subleaf: int = 0) -> Leaf:
        highest = self.leaves.get((leaf & _EXTENDED, 0), Leaf()).eax
        return self.leaves.get((leaf, subleaf), Leaf()) if leaf <= highest else Leaf()

    @property
    def last_leaf(self) -> int:
        """Of the basic and extended ones."""
        return max((leaf for leaf, _ in self.leaves if leaf <= _EXTENDED | 0xFFFF), default=0)

    @property
    def last_leaf_needed(self) -> int:
        highest = self.leaves.get((_EXTENDED, 0), Leaf()).eax
        return max((leaf for leaf in _EXTENDED_LEAVES if leaf <= highest), default=_EXTENDED)

    @property
    def vendor(self) -> str:
        leaf = self.read(0)
        return struct.pack("<3I", leaf.ebx, leaf.edx, leaf.ecx).decode("ascii", "replace")

    @property
    def family(self) -> int:
        base = _bits(self.read(1).eax, 11, 8)
        return base + (_bits(self.read(1).eax, 27, 20) if base == 0xF else 0)

    @property
    def model(self) -> int:
        eax = self.read(1).eax
        return _bits(eax, 7, 4) + (_bits(eax, 19, 16) << 4 if self.family >= 6 else 0)

    @property
    def stepping(self) -> int:
        return _bits(self.read(1).eax, 3, 0)

    @property
    def microarchitecture(self) -> str:
        return microarchitecture(self.signature)

    @property
    def signature(self) -> Signature:
        native = _bits(self.read(0x1A).eax, 23, 0)
        return Signature(self.vendor.strip(), self.family, self.model, self.stepping, self.core_type, native)

    @property
    def core_kind(self) -> str:
        processor = match_processor(self.signature)
        return processor.core_label if processor and processor.known else self.microarchitecture

    @property
    def long_mode(self) -> bool:
        return _bit(self.read(0x80000001).edx, 29)

    @property
    def debug_store(self) -> bool:
        return _bit(self.read(1).edx, 21) and _bit(self.read(1).ecx, 2)

    @property
    def core_type(self) -> int:
        return _bits(self.read(0x1A).eax, 31, 24)

    @property
    def thread_bits(self) -> int:
        """How many low bits of the APIC ID number the threads of a core."""
        level = self.read(0xB)
        if _bits(level.ebx, 15, 0):
            return _bits(level.eax, 4, 0) if _bits(level.ecx, 15, 8) == 1 else 0
        threads = 1
        if self.vendor == "GenuineIntel":
            # HTT alone proves nothing: a Pentium D sets it for its two cores.
            logical = _bits(self.read(1).ebx, 23, 16) if _bit(self.read(1).edx, 28) else 1
            threads = max(logical // (_bits(self.read(4).eax, 31, 26) + 1), 1)
        elif self.family >= _ZEN and _bit(self.read(0x80000001).ecx, 22):
            threads = _bits(self.read(0x8000001E).ebx, 15, 8) + 1
        return (threads - 1).bit_length()

    @property
    def core(self) -> int:
        """The APIC ID of its core's first thread."""
        level = self.read(0xB)
        apic_id = level.edx if _bits(level.ebx, 15, 0) else _bits(self.read(1).ebx, 31, 24)
        return apic_id >> self.thread_bits << self.thread_bits

    @property
    def pmu(self) -> Pmu:
        if self.vendor in _AMD_VENDORS:
            core_counters = _bit(self.read(0x80000001).ecx, 23)
            if core_counters and _bit((leaf := self.read(0x80000022)).eax, 0):
                return Pmu("amd", 2, _bits(leaf.ebx, 3, 0), 48)
            return Pmu("amd", 0, 6 if core_counters else 4, 48)
        eax, _, ecx, edx = self.read(0xA)
        version, driver = _bits(eax, 7, 0), _DRIVERS.get(self.vendor)
        if not driver or not version:
            return Pmu("netburst", 0, 18, 40) if (driver, self.family) == ("intel", _NETBURST) else Pmu()
        listed = _bits(edx, 4, 0) if version >= 2 else 0
        # Conroe lists none and the first Atoms one. Linux's intel_pmu_init believes that only of a guest.
        if driver == "intel" and 2 <= version < 5 and not _bit(self.read(1).ecx, 31):
            listed = max(listed, _LEAST_FIXED)
        fixed = (1 << listed) - 1 | (ecx if version >= 5 else 0)
        any_thread = version >= 3 and not _bit(edx, 15)
        return Pmu(driver, version, _bits(eax, 15, 8), _bits(eax, 23, 16), fixed.bit_count(), any_thread)


def read_dump(path: Path) -> list[Thread]:
    sections: list[dict[tuple[int, int], Leaf]] = [{}]
    for number, line in enumerate(read_text(path, "replace").splitlines(), 1):
        text = line.strip()
        if _HEADING.fullmatch(text):
            sections.append({})
        elif row := _ROW.fullmatch(text):
            leaf, subleaf, *registers = (int(word or "0", 16) for word in row.groups())
            sections[-1].setdefault((leaf, subleaf), Leaf(*registers))
        elif text.startswith("0x") and sections[-1]:
            raise UsageError(f"{path}:{number}: this line of the dump is damaged")
    threads = [Thread(leaves) for leaves in sections if leaves]
    if not threads or not all(thread.read(1).eax for thread in threads[:-1] or threads):
        raise UsageError(f"{path}: not a dump from `cpuid -r`: every CPU needs its leaves 0 and 1")
    for number, thread in enumerate(threads):
        if thread.last_leaf < (needed := thread.last_leaf_needed):
            cause = f"CPU {number} ends at leaf {thread.last_leaf:#x}, before leaf {needed:#x}"
            raise UsageError(f"{path}: the dump is cut short: {cause}")
    return threads


def summarise(threads: list[Thread]) -> dict[str, str | int | list[str]]:
    first, cores = threads[0], Counter(thread.core for thread in threads)
    return {
        "vendor": first.vendor,
        "family": first.family,
        "model": first.model,
        "stepping": first.stepping,
        "microarchitecture": first.microarchitecture,
        "core_kinds": list({each.read(0x1A).eax: each.core_kind for each in threads}.values()),
        "logical_cpus": len(threads),
        "cores": len(cores),
        "threads_per_core": max(cores.values()),
        "pmu_version": first.pmu.version,
        "general_counters": first.pmu.general,
        "counter_width": first.pmu.width,
        "fixed_counters": first.pmu.fixed,
    }
