"""The x2APIC, and a processor that does not start."""

import pytest

BASE, ID, EOI, DFR, LDR, ICR, LVTPC = 0x1B, 0x802, 0x80B, 0x80E, 0x80D, 0x830, 0x834
X2APIC = "inject=x2apic:1"


def test_without_the_fault_there_is_no_x2apic(boot):
    chip = boot("broadwell")
    assert not chip.ask("cpuid", 1)[2] & 1 << 21
    assert chip.read(ID) is None
    assert chip.faults(EOI, 0)


def test_registers(boot):
    chip = boot("broadwell", X2APIC)
    assert chip.ask("cpuid", 1)[2] & 1 << 21
    assert [chip.read(BASE, cpu) for cpu in (0, 1)] == [0xFEE00D00, 0xFEE00C00]
    assert [chip.read(msr, cpu=1) for msr in (ID, LDR, EOI, DFR)] == [1, 2, None, None]
    chip.write({BASE: 0xFEE00C00, EOI: 0, LVTPC: 0x400}, cpu=1)
    assert [chip.one("apic", 0x340, cpu=cpu) for cpu in (0, 1)] == [0, 0x400]


@pytest.mark.parametrize(
    ("msr", "value"), [(BASE, 0xFEE00900), (ID, 0), (EOI, 1), (0x831, 0), (LVTPC, 1 << 32)]
)
def test_bad_writes(boot, msr, value):
    assert boot("broadwell", X2APIC).faults(msr, value)


@pytest.mark.parametrize(("destination", "halves"), [(1, [0x40, 1 << 24]), (0x101, [0, 0])])
def test_an_ipi_reaches_only_its_destination(boot, destination, halves):
    chip = boot("broadwell", X2APIC)
    chip.write({ICR: destination << 32 | 0x40})
    assert [chip.one("apic", offset) for offset in (0x300, 0x310)] == halves


@pytest.mark.parametrize(("sipi", "stopped"), [(0xC4610, 0), (1 << 32 | 0x4610, 1)])
def test_a_deaf_processor_obeys_only_a_broadcast(boot, sipi, stopped):
    chip = boot("broadwell", X2APIC, "inject=deaf-cpu:1")
    chip.write({ICR: sipi})
    chip.ask("start", cpu=1)
    assert chip.one("state", cpu=1) == stopped
