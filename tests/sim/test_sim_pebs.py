import pytest

DS, BUFFER, RECORD = 0x1000, 0x2000, 192
INDEX, RIP, R15, EVENTING_IP = 0x28, 0x08, 0x88, 0xB0
PREC_DIST, LOADS = 0x4301C0, 0x4381D0


def sample(chip, period, overflows, select=PREC_DIST, room=1000, threshold=1000, first=None):
    """Returns each record's RIP, which here is the number of instructions retired."""
    reset = -period % 2**48
    fields = {INDEX: BUFFER, 0x30: BUFFER + room * RECORD, 0x38: BUFFER + threshold * RECORD, 0x48: reset}
    for offset, value in fields.items():
        chip.ask("poke", DS + offset, value)
    chip.write({0x600: DS, 0x3F1: 2, 0xC2: -(first or period), 0x187: select})
    chip.run(overflows * (period + 1), "8b03")
    return [chip.one("peek", at + RIP) for at in range(BUFFER, chip.one("peek", DS + INDEX), RECORD)]


def test_records_are_one_more_than_the_period_apart(boot):
    chip = boot("broadwell")
    assert sample(chip, 128, 3, first=100) == [101, 230, 359]
    assert [chip.one("peek", BUFFER + offset) for offset in (R15, 0x90, EVENTING_IP)] == [15, 2, 100]
    assert (chip.interrupts()[0], chip.read(0x38E)) == (0, 0)


def test_threshold_interrupts_and_a_full_buffer_drops(boot):
    chip = boot("broadwell")
    assert sample(chip, 128, 5, room=2, threshold=2) == [129, 258]
    assert (chip.interrupts(), chip.read(0x38E)) == ((1, 258), 1 << 62)


@pytest.mark.parametrize(
    ("period", "select", "without", "records", "distinct"),
    [
        (129, PREC_DIST, "BDM11", 50, 40),
        (129, PREC_DIST, "BDM55", 40, 40),
        (129, PREC_DIST, "bdd53", 40, 40),
        (192, PREC_DIST, "BDM11", 40, 40),
        (64, PREC_DIST, "BDM55", 30, 30),
        (99, PREC_DIST, "BDM55", 30, 30),
        (100, PREC_DIST, "BDM55", 40, 40),
        (64, PREC_DIST, "BDM11", 40, 40),
        (50, PREC_DIST, "all", 40, 40),
        (50, LOADS, "BDM11", 40, 40),
        (50, LOADS, "BDM55", 40, 40),
    ],
)
def test_errata(boot, period, select, without, records, distinct):
    found = sample(boot("broadwell", f"without={without}"), period, 40, select)
    assert (len(found), len(set(found))) == (records, distinct)


def test_bdm11_follows_a_period_written_to_the_counter(boot):
    chip = boot("broadwell")
    assert sum(len(sample(chip, 1024, 1, first=64)) for _ in range(8)) == 6
