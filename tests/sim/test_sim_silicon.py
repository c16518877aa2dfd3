"""The profiles against readings of real chips."""

from pathlib import Path

import pytest

FIXED2, CAPABILITIES, FIXED_CTRL, STATUS, GLOBAL_CTRL, STATUS_RESET, STATUS_SET = (
    0x30B,
    0x345,
    *range(0x38D, 0x392),
)
REFERENCE = 1 << 34
ROWS = [line.split() for line in Path(__file__).with_name("real_masks.txt").read_text().splitlines()]
MASKS = [row for row in ROWS if row[0] != "#"]

# The simulator refuses to start a counter on what it does not model.
SELECTS = [*range(0x186, 0x18E), *range(0xC0010000, 0xC0010004), *range(0xC0010200, 0xC001020C, 2)]
STARTING_BITS = dict.fromkeys(SELECTS, (22,)) | dict.fromkeys(range(0x360, 0x372), (12, 30))


def addresses(runs):
    for run in runs:
        first, _, last = run.partition("-")
        yield from range(int(first, 16), int(last or first, 16) + 1)


def probe(chip, msr, bits):
    ignored = faulting = 0
    for bit in bits:
        if chip.faults(msr, 1 << bit):
            faulting |= 1 << bit
        elif msr not in (STATUS_RESET, STATUS_SET) and not chip.read(msr) >> bit & 1:
            ignored |= 1 << bit
    chip.write({msr: 0})
    return ignored, faulting


@pytest.mark.parametrize("cpu", dict.fromkeys(row[0] for row in MASKS))
def test_each_bit_is_kept_ignored_or_refused_as_on_the_real_chip(boot, cpu):
    chip = boot(cpu, *(["smt=off", "without=BV80"] if cpu == "ivybridge" else []))
    real, simulated = {}, {}
    for _, ignored, faulting, *runs in (row for row in MASKS if row[0] == cpu):
        for msr in addresses(runs):
            bits = [bit for bit in range(64) if bit not in STARTING_BITS.get(msr, ())]
            real[hex(msr)] = int(ignored, 16), int(faulting, 16)
            simulated[hex(msr)] = probe(chip, msr, bits)
    assert simulated == real


# From the same probe.
@pytest.mark.parametrize(
    ("cpu", "value"),
    [
        ("core2", 0x10C2),
        ("sandybridge", 0x31C3),
        ("ivybridge", 0x31C3),
        ("broadwell", 0x32C4),
        ("skylake", 0x33C5),
    ],
)
def test_perf_capabilities(boot, cpu, value):
    assert boot(cpu).read(CAPABILITIES) == value


# From Linux's boot logs of a Core i7-12700H and a Core Ultra 9 285H.
@pytest.mark.parametrize(("cpu", "pebs_format"), [("alderlake", 4), ("arrowlake", 5)])
def test_pebs_format_baseline_and_depth_of_the_lbr(boot, cpu, pebs_format):
    chip = boot(cpu)
    capabilities = chip.read(CAPABILITIES)
    assert (capabilities >> 8 & 0xF, capabilities >> 14 & 1, chip.read(0x14CF)) == (pebs_format, 1, 32)


# From InstLatx64's dumps. EBX is left out: the simulator marks as absent the events that it does not model.
@pytest.mark.parametrize(
    ("cpu", "eax", "ecx", "edx"),
    [
        ("core2", 0x7280202, 0, 0x503),
        ("nehalem", 0x7300403, 0, 0x603),
        ("sandybridge", 0x7300403, 0, 0x603),
        ("ivybridge", 0x7300403, 0, 0x603),
        ("haswell", 0x7300403, 0, 0x603),
        ("broadwell", 0x7300403, 0, 0x603),
        ("broadwell-server", 0x7300403, 0, 0x603),
        ("skylake", 0x7300404, 0, 0x603),
        ("icelake", 0x8300805, 0xF, 0x8604),
        ("alderlake", 0x7300605, 7, 0x8603),
        ("graniterapids", 0x8300805, 0xF, 0x8604),
        ("lunarlake", 0xD300806, 7, 0x8603),
        ("pantherlake", 0xD300806, 7, 0x8603),
        ("arrowlake", 0x7300805, 7, 0x8603),
    ],
)
def test_leaf_0xa(boot, cpu, eax, ecx, edx):
    chip = boot(cpu)
    for number in 0, 1:
        leaf = chip.ask("cpuid", 0xA, cpu=number)
        assert (leaf[0], *leaf[2:]) == (eax, ecx, edx)


@pytest.mark.parametrize("cpu", ["zen4", "zen5"])
def test_amds_leaf_has_six_counters_and_16_branch_records(boot, cpu):
    eax, ebx, *_ = boot(cpu).ask("cpuid", 0x80000022)
    assert (eax, ebx & 0x3FF) == (7, 0x106)


# In InstLatx64's dumps every reading of fixed counter 2 is a multiple of the ratio in leaf 0x15.
@pytest.mark.parametrize(
    ("cpu", "step"),
    [("skylake", 138), ("icelake", 39), ("alderlake", 83), ("graniterapids", 120), ("arrowlake", 96)],
)
def test_reference_cycles_move_in_steps(boot, cpu, step):
    chip = boot(cpu)
    chip.write({FIXED_CTRL: 0x300, GLOBAL_CTRL: REFERENCE})
    readings = []
    for ticks in step - 1, 1, 10 * step - 1:
        chip.run(ticks)
        readings.append(chip.read(FIXED2))
    assert readings == [0, step, 10 * step]


@pytest.mark.parametrize(
    ("cpu", "unwrapped"), [("haswell", 0), ("broadwell", 2), ("sierraforest", 0), ("icelake", 2)]
)
def test_reference_cycles_may_interrupt_again_after_a_reload(boot, cpu, unwrapped):
    chip = boot(cpu, "without=all")
    chip.write({FIXED2: 2**48 - 1000, FIXED_CTRL: 0xB00, GLOBAL_CTRL: REFERENCE})
    early = 0
    for _ in range(8):
        chip.run(1200)
        chip.write({FIXED2: 2**48 - 1000, STATUS_RESET: REFERENCE})
        chip.run(200)
        early += bool(chip.read(STATUS))
    assert (early, chip.interrupts()[0]) == (unwrapped, 8 + unwrapped)


@pytest.mark.parametrize(
    ("cpu", "present"),
    [
        ("core2", []),
        ("nehalem", [0x1A6, 0x3F6]),
        ("haswell", [0x1A6, 0x1A7, 0x3F6]),
        ("sierraforest", [0x1A6, 0x1A7, 0x3F6]),
        ("lunarlake", [0x1A6, 0x1A7, 0x3F6, 0x3F7]),
        ("zen4", []),
    ],
)
def test_the_events_filters_exist_where_the_chip_has_them(boot, cpu, present):
    chip, filters = boot(cpu), (0x1A6, 0x1A7, 0x3F6, 0x3F7)
    assert [msr for msr in filters if not chip.faults(msr, 0x11)] == present
    assert [msr for msr in filters if chip.read(msr) == 0x11] == present


def test_nothing_counts_in_transactions(boot):
    chip = boot("skylake")
    chip.write({0x186: 1 << 32 | 0x4300C0, 0x188: 1 << 33 | 0x4300C0})
    chip.run(10)
    assert (chip.read(0xC1), chip.read(0xC3)) == (0, 10)
