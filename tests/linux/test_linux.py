"""The simulator under software that we did not write: Debian's Linux and its perf drivers."""

import functools

import pytest

from linux.guest import boot_linux

RECENT_DRIVERS = {
    "graniterapids": "Granite Rapids events",
    "lunarlake": "Lunarlake Hybrid events",
    "arrowlake": "generic architected perfmon",  # Linux 6.12 has no case for model C5
    "zen5": "Fam17h+ 16-deep LBR, core perfctr, AMD PMU driver",
}
DRIVERS = {
    "broadwell": "PEBS fmt2+, Broadwell events",
    "prescott": "Netburst P4/Xeon PMU driver",
    "icelake": "PEBS fmt4+-baseline, Icelake events",
    "alderlake": "Alderlake Hybrid events",
    "zen2": "Fam17h+ core perfctr, AMD PMU driver",
    "zen4": "Fam17h+ 16-deep LBR, core perfctr, AMD PMU driver",
    **RECENT_DRIVERS,
}
BRANCH_STACKS = {"icelake": 32, "graniterapids": 32, "zen5": 16}
POSITIONS = {
    192: [192, 384, 576, 768, 960, 1152, 1344, 1536, 1728, 1920],
    160: [256, 384, 512, 640, 896, 1024, 1152, 1280, 1536, 1664, 1792, 1920],
    200: [320, 448, 704, 832, 1088, 1216, 1472, 1600, 1920],
}


@functools.cache
def linux(cpu):
    return boot_linux(cpu, kernel="vmlinuz-6.12" if cpu in RECENT_DRIVERS else "vmlinuz")


@pytest.mark.parametrize(
    "cpu", [pytest.param(cpu, marks=[pytest.mark.slow] * (cpu != "broadwell")) for cpu in DRIVERS]
)
def test_perf_loads_counts_and_samples(emulator, cpu):
    guest = linux(cpu)
    assert DRIVERS[cpu] in guest.console and "SIMULATED" in guest.stderr
    assert [word for word in ("unchecked MSR", "Call Trace", "NMI received") if word in guest.console] == []
    assert ("PEBS fmt" in guest.console) == (cpu != "prescott" and not cpu.startswith("zen"))
    assert len(guest.processors()) == {"alderlake": 4, "arrowlake": 3}.get(cpu, 2)
    for processor in guest.processors():
        count = processor.answer("count")
        assert count["twice"] - count["once"] == 2 * count["turns"] == 1_000_000

        # NetBurst interrupts one event late, and Linux does not allow for it.
        sampled, lag = processor.answer("sample"), int(cpu == "prescott")
        assert (sampled["samples"], sampled["inside"]) == (20, 20)
        assert sampled["at"] == list(range(10_000 + lag, 170_000, 10_000))
        if "PEBS fmt" in guest.console:
            precise = processor.answer("pebs")
            assert precise["exact"] == precise["samples"] >= precise["inside"] >= 20

    # An odd period would stop at each of a loop's two instructions in turn.
    fusible = guest.answer("fusible")
    assert fusible["inside"] >= 19 and guest.answer("apart")["at_branch"] > 0
    assert (fusible["at_branch"] == 0) == (cpu not in ("prescott", "zen2"))


@pytest.mark.parametrize(
    ("cpu", "depth"),
    [("broadwell", 16), *(pytest.param(*each, marks=pytest.mark.slow) for each in BRANCH_STACKS.items())],
)
def test_perf_records_branch_stacks(emulator, cpu, depth):
    stacks = linux(cpu).answer("branches")
    assert stacks["samples"] == 10 and stacks["right"] == stacks["entries"] >= 10 * (depth - 1)


@pytest.mark.slow
def test_perf_loads_ibs(emulator):
    """The simulator has AMD's extended APIC registers, which IBS needs, in x2APIC mode only.

    With no IOMMU, Linux stays in that mode only if it leaves the I/O APIC alone.
    The simulator's x2APIC delivers to physical destinations only.
    """
    guest = boot_linux("zen4", "--inject", "x2apic=1", parameters="noapic x2apic_phys")
    assert "AMD IBS detected" in guest.console and guest.answer("ibs")["type"] > 0
    assert linux("broadwell").answer("ibs")["type"] == 0


def test_linux_and_the_firmware_sample_at_the_same_places(boot):
    ours = boot("broadwell", "--only", "period-average").check("period-average")["analysis"]["periods"]
    samples = {each["period"]: each["samples"] for each in ours}
    for period, positions in POSITIONS.items():
        assert linux("broadwell").answer(period)["at"] == positions == samples[period][: len(positions)]
    assert linux("broadwell").answer(100) == {"errno": 22}


def test_an_event_that_is_not_modelled_is_named_once(emulator):
    warnings = [line for line in linux("broadwell").stderr.splitlines() if line.startswith("pmusim")]
    assert len(warnings) == 1 and "event 0x10e" in warnings[0]


def test_a_mistake_boots_nothing(pmuvet):
    result = pmuvet("sim", "z80", "--", "-nographic")
    assert result.status == 2 and "unknown CPU 'z80'" in result.stderr
