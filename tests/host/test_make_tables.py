"""scripts/make_tables.py, on made-up sources in the makers' formats."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from pmuvet.processors.event_lists import EventTable

SCRIPT = Path(__file__).parents[2] / "scripts/make_tables.py"
CELLS = "{\n[C(LL)] = {\n[C(OP_READ)] = {\n[C(RESULT_ACCESS)] = -1,\n[C(RESULT_MISS)] = %s,\n},\n},\n};\n"
EVENT = {"EventName": "A.B", "EventCode": "0x2A,0x2B", "UMask": "0x01", "UMaskExt": "0x02", "Counter": "0,1"}
EVENT |= {"MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x10", "Errata": "NEW1,NEW2", "BriefDescription": "Prose"}
FILES = {
    "perfmon/mapfile.csv": "Family-model,Version,Filename,EventType,Core Type,Native Model ID,"
    "Core Role Name\n"
    "GenuineIntel-19-A-[12],V2,/NEW/newlake_big_core.json,hybridcore,0x40,0x7,Core\n"
    "GenuineIntel-19-A,V2,/NEW/newlake_uncore.json,uncore,,,\n",
    "perfmon/NEW/newlake_big_core.json": json.dumps({"Events": [EVENT]}),
    "linux/arch/x86/kernel/cpu/amd.c": "case 0x1b: case 0x0 ... 0x1: setup_force_cpu_cap(X86_FEATURE_ZEN7);",
    "linux/tools/perf/pmu-events/arch/x86/amdzen7/core.json": json.dumps(
        [
            {"EventName": "wide", "EventCode": "0x1c1"},
            {"EventName": "l3", "EventCode": "0x4", "Unit": "L3PMC"},
        ]
    ),
    "linux/arch/x86/events/amd/core.c": f"u64 amd_hw_cache_event_ids = {CELLS % 0}"
    f"u64 amd_hw_cache_event_ids_f17h = {CELLS % 0}",
    "linux/arch/x86/events/intel/core.c": "#define LOW (BIT_ULL(0) | 0x2ULL)\n"
    f"u64 new_ids = {CELLS % '0x1b7 /* a comment */'}u64 new_regs = {CELLS % 1}"
    "case INTEL_CORE_YONAH:\n\t\tbreak;\ncase INTEL_NEW:\n"
    "memcpy(hw_cache_event_ids, new_ids, size);\nmemcpy(hw_cache_extra_regs, new_regs, size);\n"
    "hw_cache_extra_regs[C(LL)][C(OP_READ)][C(RESULT_MISS)] = LOW << 4;\n\t\tbreak;\n",
}


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git = ["git", "-C", root / "perfmon", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ["init"], ["commit", "--allow-empty", "-m", "Start"]:
        subprocess.run([*git, *words], check=True, capture_output=True)
    sources = ["--perfmon", root / "perfmon", "--linux", root / "linux", "9.9"]
    subprocess.run([sys.executable, SCRIPT, *sources, "-o", root / "lists"], check=True)
    return {path.stem: path.read_text() for path in (root / "lists").iterdir()}


def test_intels_facts_are_kept_and_its_prose_is_not(lists):
    table = EventTable(lists["newlake_big"])
    assert table.source.endswith("NEW/newlake_big_core.json V2") and "Prose" not in lists["newlake_big"]
    assert table["A.B"].alternatives == [(0x2000000012A, 0x1A6), (0x2000000012B, 0x1A7)]
    assert (table["A.B"].counters, table["A.B"].errata) == ((0, 1), ("NEW1", "NEW2"))
    (model,) = json.loads(lists["index"])["newlake_big"]["models"]
    assert [model[key] for key in ("family", "models", "steppings", "core", "native")] == [
        19,
        [10],
        [1, 2],
        0x40,
        7,
    ]


def test_linux_gives_zens_core_events_and_the_cache_events(lists):
    assert [event.value for event in EventTable(lists["amdzen7"]).values()] == [0x1000000C1]
    assert json.loads(lists["index"])["amdzen7"]["models"][0]["models"] == [0, 1]
    (event,) = EventTable(lists["linux_caches"]).values()
    assert (event.name, event.value, event.msr_value) == ("new.LLC-load-misses", 0x1B7, 0x30)
