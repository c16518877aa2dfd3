"""The faults that strike a window: an SMI, a hang and a reset."""

import pytest

PMC0, SELECT0, INT, SMI_COUNT, DEBUGCTL, FREEZE_IN_SMM = 0xC1, 0x186, 1 << 20, 0x34, 0x1D9, 1 << 14
INSTRUCTIONS, CYCLES, OS = 0x4300C0, 0x43003C, 1 << 17


def window(chip, select=INSTRUCTIONS, start=0):
    chip.write({PMC0: start, SELECT0: select})
    chip.run(100)
    chip.write({SELECT0: 0})
    return chip.read(PMC0)


def test_an_smi_comes_in_every_nth_window(boot):
    chip = boot("broadwell", "smt=off", "inject=smi:3")
    assert [window(chip) for _ in range(6)] == [100, 100, 2100] * 2
    assert [chip.read(SMI_COUNT, cpu) for cpu in (0, 1)] == [2, 2]
    assert chip.ask("state")[2] == 600 + 2 * 250_000


def test_clocks_and_further_counters_open_no_window(boot):
    chip = boot("broadwell", "inject=smi:2")
    assert [window(chip, CYCLES) for _ in range(2)] == [100, 100]
    chip.write({SELECT0: INSTRUCTIONS}, cpu=1)
    assert [window(chip) for _ in range(2)] == [100, 100]


@pytest.mark.parametrize(
    ("select", "debugctl", "count"), [(INSTRUCTIONS, FREEZE_IN_SMM, 100), (INSTRUCTIONS & ~OS, 0, 0)]
)
def test_smm_can_be_filtered_out(boot, select, debugctl, count):
    chip = boot("broadwell", "inject=smi:2")
    chip.write({DEBUGCTL: debugctl})
    assert [window(chip, select) for _ in range(2)] == [count] * 2
    assert chip.read(SMI_COUNT) == 1


def test_smm_wakes_the_sibling_and_overflows_counters(boot):
    chip = boot("broadwell", "inject=smi:2")
    chip.write({SELECT0: CYCLES}, cpu=1)
    for _ in range(2):
        window(chip, INSTRUCTIONS | INT, -1000)
    assert (chip.interrupts()[0], chip.read(PMC0, cpu=1)) == (1, 250_000)


def test_netburst_counts_both_threads_in_smm(boot):
    chip = boot("prescott", "inject=smi:2")
    chip.write({0x3B8: 0x0400020F})
    for cccr in (0x39000, 0, 0x39000):
        chip.write({0x36C: cccr})
    assert (chip.read(0x30C), chip.read(SMI_COUNT)) == (4000, None)


@pytest.mark.parametrize(("fault", "requests"), [("hang", 0), ("reset", 1)])
def test_a_hang_or_reset_strikes_once(boot, fault, requests):
    chip = boot("broadwell", f"inject={fault}:2")
    window(chip)
    assert chip.ask("state")[:2] == [0, 0]
    chip.write({SELECT0: INSTRUCTIONS})
    assert chip.ask("state")[:2] == [1, requests]
    chip.ask("reset")
    assert (chip.read(SELECT0), chip.read(PMC0)) == (0, 0)
    assert [window(chip) for _ in range(3)] == [100] * 3
    assert chip.ask("state")[:2] == [0, requests]
