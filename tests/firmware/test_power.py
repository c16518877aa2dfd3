"""What a BIOS boot writes to power off or reset, given a board's ACPI tables."""

import csv
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BOARDS = ROOT.parent / "shared/silicon/acpi-boards.tsv"
BASE, ROOM = 0x1000_0000, 0x1000
MEMORY, IO, PCI = 0, 1, 2
# Places in the FADT, by struct acpi_table_fadt in Linux's include/acpi/actbl.h.
DSDT, SMI_COMMAND, PM1A, PM1B, FLAGS, RESET, X_DSDT, X_PM1A = 40, 48, 64, 68, 112, 116, 140, 172
SLEEP_CONTROL, SLEEP_STATUS = 244, 256


def word(value):
    return struct.pack("<I", value)


def address(space, value):
    return struct.pack("<B3xQ", space, value)


def s5(count, items):
    return b"\x08_S5_\x12" + bytes([len(items) + 2, count]) + items


S5 = s5(4, b"\x0a\x07\x0a\x05\0\0")
REDUCED = {FLAGS: word(1 << 20), SLEEP_CONTROL: address(IO, 0x405), SLEEP_STATUS: address(IO, 0x401)}
OFF = ["io:404=1c02", "io:404=3c02"]
REDUCED_OFF = ["io:401=80", "io:405=3c"]


def board(fields, dsdt=S5, ssdts=(), length=276):
    fadt = bytearray(276)
    for at, value in ({DSDT: word(BASE + 2 * ROOM)} | fields).items():
        fadt[at : at + len(value)] = value
    listed = b"".join(word(BASE + (3 + i) * ROOM) for i in range(1 + len(ssdts)))
    tables = [(b"RSDT", listed), (b"DSDT", dsdt), (b"FACP", fadt[36:length])]
    tables += [(b"SSDT", body) for body in ssdts]
    parts = [b"RSD PTR " + bytes(8) + word(BASE + ROOM)]
    parts += [name + word(36 + len(body)) + bytes(28) + body for name, body in tables]
    return b"".join(part.ljust(ROOM, b"\0") for part in parts).ljust(16 * ROOM, b"\0")


def writes(action, *boards):
    command = [ROOT / "build/tests/firmware/power", action]
    done = subprocess.run(command, input=b"".join(boards), capture_output=True, check=True)
    return [part.split() for part in done.stdout.decode().split("end")[:-1]]


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        (board({PM1A: word(0x404), X_PM1A: address(IO, 0x804)}, length=116), OFF),
        (board({X_PM1A: address(IO, 0x404)}), OFF),
        (board({PM1A: word(0x804), X_PM1A: address(IO, 0x404)}), OFF),
        (board({PM1A: word(0x404), X_PM1A: address(PCI, 0x804)}), OFF),
        (board({X_PM1A: address(MEMORY, 0xFED80804)}), ["memory:fed80804=1c02", "memory:fed80804=3c02"]),
        (board({PM1A: word(0x404), SMI_COMMAND: word(0xB2) + b"\xa0"}), ["io:b2=a0", *OFF]),
        (board({PM1A: word(0x404), PM1B: word(0x504)}), [OFF[0], "io:504=1402", OFF[1], "io:504=3402"]),
        (board({PM1A: word(0x404), DSDT: word(0), X_DSDT: word(BASE + 2 * ROOM)}), OFF),
        (board({PM1A: word(0x404), X_DSDT: word(0) + word(1)}), OFF),
        (board({PM1A: word(0x404)}, b"\x15_S5_\x04\0", [b"", S5, s5(2, b"\0\0")]), OFF),
        (board({PM1A: word(0x404)}, s5(2, b"\x0b\x07\0\x0c\x07\0\0\0")), OFF),
        (board({PM1A: word(0x404)}, s5(1, b"\x0b\x07\x05")), OFF),
        (board(REDUCED), REDUCED_OFF),
        (board(REDUCED | {PM1A: word(0x404)}), REDUCED_OFF + OFF),
        (board(REDUCED | {FLAGS: word(0)}), []),
        (board({PM1A: word(0x404)}, b"", [b""]), []),
        (board({PM1A: word(0x404)}, s5(2, b"SS5ASS5B")), []),
        (board({PM1A: word(0x404)}, s5(2, b"\x0a\x07\x0a")), []),
    ],
    ids=lambda value: "board" if isinstance(value, bytes) else None,
)
def test_powering_off(tables, expected):
    assert writes("off", tables) == [expected]


def test_a_reset_tries_the_boards_own_register_first():
    usual = ["io:64=fe", "io:cf9=06"]
    own = board({RESET: address(MEMORY, 0xFED80000) + b"\x0e"})
    assert writes("reboot", own, board({})) == [["memory:fed80000=0e", *usual], usual]


@pytest.mark.skipif(not BOARDS.exists(), reason="there is no ../shared/silicon")
def test_every_real_board_is_told_to_power_off():
    """The table has no column for the sleep registers, which ACPI requires of a hardware-reduced board."""
    rows = list(csv.DictReader(BOARDS.read_text().splitlines(), delimiter="\t"))
    boards, expected = [], {}
    for row in rows:
        old, new = int(row["pm1a_cnt"], 16), int(row["x_pm1a_cnt"], 16)
        fields = {PM1A: word(old), X_PM1A: address(IO, new)} | (REDUCED if row["hw_reduced"] == "1" else {})
        boards.append(board(fields) if row["s5_in"] == "DSDT" else board(fields, b"", [b"", S5]))
        expected[row["board"]] = f"io:{old or new:x}=3c02" if old or new else REDUCED_OFF[-1]
    last = [each[-1] if each else None for each in writes("off", *boards)]
    assert len(rows) > 600 and dict(zip((row["board"] for row in rows), last, strict=True)) == expected
