import pytest

PLATFORM_ID, TRIGGER, SIGN_ID, START, OLD, NEW = 0x17, 0x79, 0x8B, 0x1000, 0x2F, 0x30


def load(chip, revision=NEW, signature=0x306D4, platforms=0x02, size=1024, error=0):
    header = [1, revision, 0, signature, 0, 1, platforms, size and size - 48, size]
    for i, word in enumerate(header):
        chip.ask("poke", START + 4 * i, word)
    chip.ask("poke", START + (size or 2048) - 4, (error - sum(header)) % 2**32)
    chip.write({TRIGGER: START + 48})


def revisions(chip):
    for cpu in (0, 1):
        chip.write({SIGN_ID: 0}, cpu)
        chip.ask("cpuid", 1, cpu=cpu)
    return [chip.read(SIGN_ID, cpu) >> 32 for cpu in (0, 1)]


@pytest.mark.parametrize(("smt", "size", "after"), [("on", 1024, [NEW, NEW]), ("off", 0, [NEW, OLD])])
def test_an_update_holds_for_its_core_until_reset(boot, smt, size, after):
    chip = boot("broadwell", f"smt={smt}")
    load(chip, size=size)
    assert revisions(chip) == after
    chip.ask("reset")
    assert revisions(chip) == [OLD, OLD]


@pytest.mark.parametrize(
    "flaw", [{"revision": OLD - 1}, {"signature": 0xF43}, {"platforms": 1}, {"error": 1}]
)
def test_an_unfit_update_is_ignored(boot, flaw):
    chip = boot("broadwell")
    load(chip, **flaw)
    assert revisions(chip) == [OLD, OLD]


def test_registers(boot):
    chip = boot("broadwell")
    assert (chip.read(PLATFORM_ID), chip.read(TRIGGER)) == (1 << 50, None)
    assert chip.faults(TRIGGER, START + 8)
