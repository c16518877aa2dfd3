"""The firmware's own C code on CPUID dumps of real chips."""

import csv
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DUMPS = ROOT.parent / "shared/cpuid"
COLUMNS = (
    "vendor family model stepping core pmu_version general_counters counter_width fixed_counters pmu type"
)


def identify(dump):
    done = subprocess.run(
        [ROOT / "build/tests/firmware/identify"], input=dump, capture_output=True, text=True
    )
    return [dict(zip(COLUMNS.split(), line.split(), strict=True)) for line in done.stdout.splitlines()]


@pytest.mark.skipif(not DUMPS.is_dir(), reason="there is no ../shared/cpuid")
def test_every_dump_is_identified():
    rows = list(csv.DictReader((DUMPS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) > 10
    for row in rows:
        cpus = identify((DUMPS / row["file"]).read_text())
        cores = Counter(cpu["core"] for cpu in cpus)
        shape = {"logical_cpus": len(cpus), "cores": len(cores), "threads_per_core": max(cores.values())}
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
