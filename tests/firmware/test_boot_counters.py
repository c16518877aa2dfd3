"""The shipped image on every counter of every kind of core, where leaf 0x23 lists the counters."""

import pytest
from stick import boot_plan

pytestmark = pytest.mark.usefixtures("emulator")

INSTRUCTIONS = "kernel=ten-thousand counts=instructions event=0x200c0 repeats=1"
PLAN = f"""cpu name=big core=0x40
cpu name=small core=0x20 native=3
cpu name=older core=0x20 native=2
check id=counters
group {INSTRUCTIONS} counter=0..31,f0 gate=local -- name=count
group {INSTRUCTIONS} counter=0..31,f0 measure=overflow period=500 -- name=overflow
group {INSTRUCTIONS} counter=0..31 measure=sample period=1000 write=plain -- name=plain
group {INSTRUCTIONS} counter=2..31,f0 measure=pebs period=1000 -- name=pebs
group cpus=big,older kernel=ten-thousand counts=zero event=0x100000200c4 repeats=1 -- name=forward-branches
group cpus=big,older kernel=ten-thousand event=0x10010200c0 repeats=1 -- name=eq
"""
BIG = ("big", 10, "f0,f1,f2,f3")
SMALL = ("small", 8, "f0,f1,f2,f4,f5,f6")
OLDER = ("older", 8, "f0,f1,f2")


@pytest.mark.parametrize(
    ("cpu", "version", "kinds"), [("arrowlake", "5", [BIG, SMALL, OLDER]), ("lunarlake", "6", [BIG, SMALL])]
)
def test_every_counter_counts_overflows_and_samples(tmp_path, cpu, version, kinds):
    booted = boot_plan(tmp_path, cpu, PLAN, boot="bios", without=["all"])
    cores = booted.of("core")
    assert [(core["name"], len(core["general"].split(",")), core["fixed"]) for core in cores] == kinds
    assert {core["version"] for core in cores} == {version}
    assert cores[0]["pebs"] == version

    expected = []
    for name, general, _ in kinds:
        expected += [(str(trials), None) for trials in (general + 1, general + 1, 8, general - 1)]
        expected += {"big": [("1", None)] * 2, "small": [], "older": [("0", "umask2"), ("0", "eq")]}[name]
    assert [(group["trials"], group.get("skip")) for group in booted.of("group")] == expected
    assert [trial for trial in booted.of("trial") if trial.get("dev", "0") != "0" or "obs" not in trial] == []
    assert booted.of("end")[0]["status"] == "complete"
    selects = {trial["regs"].partition(":")[0] for trial in booted.of("trial") if trial.get("counter") == "9"}
    assert selects == {"1925" if version == "6" else "18f"}
