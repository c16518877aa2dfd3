"""The firmware and `pmuvet cpu` on the same leaves, which are those of InstLatx64's dumps of real chips."""

import json
import struct
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pmuvet.base.errors import UsageError
from pmuvet.cli import app

IDENTIFY = Path(__file__).parents[2] / "build/tests/firmware/identify"
INTEL, AMD, VIA, ZHAOXIN = "GenuineIntel", "AuthenticAMD", "CentaurHauls", "  Shanghai  "
GUEST, LONG_MODE, CORE_COUNTERS, IBS = 1 << 31, 1 << 29, 1 << 23, 1 << 10
ZEN_4 = 0xA10F11


def dump(vendor, signature, leaf_a=(0, 0, 0, 0), features=0, amd_features=0, more=None):
    ebx, edx, ecx = struct.unpack("<3I", vendor.encode())
    extended = {0x80000001: (0, 0, amd_features, LONG_MODE)} | (more or {})
    rows = {0: (0xA, ebx, ecx, edx), 1: (signature, 0, features, 0), 0xA: leaf_a}
    rows |= {0x80000000: (max(extended), 0, 0, 0)} | extended
    row = "   {:#x} 0x00: eax={:#x} ebx={:#x} ecx={:#x} edx={:#x}\n"
    return "CPU:\n" + "".join(row.format(leaf, *registers) for leaf, registers in rows.items())


FULL_ZEN_4 = dump(
    AMD,
    ZEN_4,
    amd_features=CORE_COUNTERS | IBS,
    more={0x8000001B: (0xBFF, 0, 0, 0), 0x80000022: (7, 0x44106, 8, 0)},
)


@pytest.fixture
def cpu(tmp_path):
    def run(text):
        (tmp_path / "dump").write_text(text)
        return CliRunner().invoke(app, ["cpu", str(tmp_path / "dump"), "--json"], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("text", "name", "version", "general", "fixed", "runs"),
    [
        (dump(INTEL, 0x6F6, (0x7280202, 0, 0, 0)), "Core (Conroe)", 2, 2, 3, True),
        (dump(INTEL, 0x6F6, (0x7280202, 0, 0, 0), GUEST), "Core (Conroe)", 2, 2, 0, True),
        (dump(INTEL, 0x106C2, (0x7280203, 0, 0, 0x2501)), "Bonnell", 3, 2, 3, True),
        (dump(INTEL, 0x506D1, (0x7280203, 0, 0, 0x4503)), "Silvermont", 3, 2, 3, True),
        (dump(INTEL, 0x7065A, (0x7280203, 0, 0, 0x503)), "Airmont", 3, 2, 3, True),
        (dump(INTEL, 0x60663, (0x7300404, 0, 0, 0x603)), "Cannon Lake", 4, 4, 3, True),
        (dump(INTEL, 0x806A1, (0x7300405, 4, 7, 0x8603)), "Lakefield", 5, 4, 3, True),
        (dump(INTEL, 0xD0670, (0x8300805, 0, 0xF, 0x8604)), "Bartlett Lake", 5, 8, 4, True),
        (dump(AMD, 0xF4A), "K8", 0, 4, 0, True),
        (dump(AMD, 0x200F31), "Griffin", 0, 4, 0, True),
        (dump(AMD, 0x300F10), "Llano", 0, 4, 0, True),
        (dump(AMD, 0x500F10), "Bobcat", 0, 4, 0, True),
        (dump(AMD, 0x720F61), "Jaguar", 0, 4, 0, True),
        (dump(AMD, 0x880F40, amd_features=CORE_COUNTERS), "Zen 2", 0, 6, 0, True),
        (FULL_ZEN_4, "Zen 4", 2, 6, 0, True),
        (dump(AMD, ZEN_4, more={0x80000022: (1, 6, 0, 0)}), "Zen 4", 0, 4, 0, True),
        (dump(VIA, 0x6F2, (0x6280302, 0, 0, 0x503)), "VIA Isaiah", 2, 3, 3, False),
        (dump(VIA, 0x40672, (0x7300802, 0x18, 0, 0x603)), "Centaur CNS", 2, 8, 3, False),
        (dump(ZHAOXIN, 0x10690, (0x6280202, 0, 0, 0x503)), "Zhaoxin ZX-C", 2, 2, 3, False),
        (dump(VIA, 0x307B0, (0x7300402, 0, 0, 0x603)), "Zhaoxin", 2, 4, 3, True),
    ],
    ids=lambda value: "" if "\n" in str(value) else None,
)
def test_both_find_the_same_pmu(cpu, text, name, version, general, fixed, runs):
    host = json.loads(cpu(text).stdout)
    keys = "pmu_version", "general_counters", "counter_width", "fixed_counters"
    firmware = subprocess.run([IDENTIFY], input=text, capture_output=True, text=True).stdout.split(",")
    assert [host[key] for key in keys] == list(map(int, firmware[5:9]))
    assert [host[key] for key in keys if key != "counter_width"] == [version, general, fixed]
    assert (host["microarchitecture"], bool(host["checks"])) == (name, runs)


def test_a_check_needs_its_feature_in_cpuid(cpu):
    def checks(text):
        return {check["id"] for check in json.loads(cpu(text).stdout)["checks"]}

    guest = checks(dump(AMD, ZEN_4, features=GUEST, amd_features=CORE_COUNTERS))
    of_features = {"ibs-samples", "ibs-period", "branch-records", "global-enable", "global-status"}
    assert of_features <= checks(FULL_ZEN_4)
    assert "exact-count" in guest and not of_features & guest


@pytest.mark.parametrize("lines", [3, 4, 5, 7, 10, 14])
def test_a_dump_that_is_cut_short_is_refused(cpu, lines):
    with pytest.raises(UsageError, match="cut short"):
        cpu("".join((FULL_ZEN_4 * 2).splitlines(keepends=True)[:lines]))
