"""The firmware's own C code on CPUID dumps of real chips."""

import csv
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DUMPS = ROOT.parent / "shared/cpuid"
UNLISTED_FIXED = {"core2-x6800.txt": "3", "bonnell-atom-330.txt": "3"}
COLUMNS = (
    "vendor family model stepping core pmu_version general_counters counter_width fixed_counters pmu type "
    "native umask2 eq pebs"
)


def identify(dump):
    done = subprocess.run(
        [ROOT / "build/tests/firmware/identify"], input=dump, capture_output=True, text=True
    )
    return list(csv.DictReader(done.stdout.splitlines(), COLUMNS.split()))


@pytest.mark.skipif(not DUMPS.is_dir(), reason="there is no ../shared/cpuid")
def test_every_dump_is_identified():
    rows = list(csv.DictReader((DUMPS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) > 10
    for row in rows:
        cpus = identify((DUMPS / row["file"]).read_text())
        cores = Counter(cpu["core"] for cpu in cpus)
        shape = {"logical_cpus": len(cpus), "cores": len(cores), "threads_per_core": max(cores.values())}
        row["fixed_counters"] = UNLISTED_FIXED.get(row["file"], row["fixed_counters"])
        found = row | {key: str(value) for key, value in (cpus[0] | shape).items() if key in row}
        assert found == row
        assert len({cpu["type"] for cpu in cpus}) == 1 + ("alderlake" in row["file"])


def test_an_unknown_model_has_the_architectural_pmu():
    (cpu,) = identify(
        "0x0 0x0: eax=0xa ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"
        "0x1 0x0: eax=0x000f06e1 ebx=0x00010800 ecx=0x0 edx=0x0\n"
        "0xa 0x0: eax=0x07300404 ebx=0x0 ecx=0x0 edx=0x603\n"
    )
    assert (cpu["model"], cpu["pmu"], cpu["general_counters"], cpu["fixed_counters"]) == (
        "254",
        "1",
        "4",
        "3",
    )


def dump(vendor, signature, leaves):
    ebx, edx, ecx = struct.unpack("<3I", vendor.encode())
    basic = {(0, 0): (0x23, ebx, ecx, edx), (1, 0): (signature, 0, 0, 0)}
    rows = basic | {(0x80000000, 0): (0x80000022, 0, 0, 0)} | leaves
    return "".join(
        "{:#x} {:#x}: eax={:#x} ebx={:#x} ecx={:#x} edx={:#x}\n".format(*key, *row)
        for key, row in rows.items()
    )


ZHAOXIN = {(0xA, 0): (0x07300402, 0, 0, 0x603)}
CORE_COUNTERS = {(0x80000001, 0): (0, 0, 1 << 23, 0)}
LEAF_23 = {
    (7, 1): (1 << 8, 0, 0, 0),
    (0xA, 0): (0x07300806, 0, 7, 0x8603),
    (0x1A, 0): (0x20000003, 0, 0, 0),
    (0x23, 0): (3, 1, 0, 0),
    (0x23, 1): (0x3FF, 0x77, 0, 0),
}
ARCHITECTURAL_PEBS = {(0x23, 0): (0x33, 2, 0, 0), (0x23, 5): (0xFF, 0, 0x77, 0)}


@pytest.mark.parametrize(
    ("vendor", "signature", "leaves", "expected"),
    [
        ("HygonGenuine", 0x900F01, CORE_COUNTERS, {"family": 0x18, "pmu": 3, "general_counters": 6}),
        ("CentaurHauls", 0x607B1, ZHAOXIN, {"model": 0x6B, "pmu": 4, "general_counters": 4}),
        ("  Shanghai  ", 0x307B0, ZHAOXIN, {"model": 0x3B, "pmu": 4, "fixed_counters": 3}),
        ("SomeoneElse!", 0x307B0, ZHAOXIN, {"pmu": 0}),
        ("GenuineIntel", 0xD06D0, LEAF_23, {"type": 0x20, "native": 3, "umask2": 1, "eq": 0, "pebs": 0}),
        ("GenuineIntel", 0xD06D0, LEAF_23, {"general_counters": 10, "fixed_counters": 6}),
        ("GenuineIntel", 0xD06D0, LEAF_23 | ARCHITECTURAL_PEBS, {"umask2": 0, "eq": 1, "pebs": 1}),
        ("GenuineIntel", 0xD06D0, LEAF_23 | {(7, 1): (0, 0, 0, 0)}, {"umask2": 0, "general_counters": 8}),
    ],
)
def test_vendors_and_leaves(vendor, signature, leaves, expected):
    (cpu,) = identify(dump(vendor, signature, leaves))
    assert {key: int(cpu[key]) for key in expected} == expected
