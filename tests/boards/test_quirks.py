"""Boards and firmware that are unlike QEMU's defaults."""

import re
import struct
import subprocess
import time
from pathlib import Path

import pytest
from stick import adding, assert_whole, boot_image, boot_plan, command, mtools, replacing

from pmuvet.base.tools import built_file
from pmuvet.image.write import write_image

pytestmark = pytest.mark.usefixtures("emulator")

LAUNCHERS = Path(__file__).parents[2] / "build/tests/boards"
GROUP = (
    "group kernel=ten-thousand counts=instructions event=0x200c0 counter=0..3 thread=0,1 sibling=halt,spin\n"
)
PLAN, TRIALS = "check id=a\n" + GROUP * 8, 128


def launched(folder, quirk):
    image = folder / "stick.img"
    write_image(image, f"plan format=1 end=poweroff\n{PLAN}")
    mtools(image, "mmove", "::EFI/BOOT/BOOTX64.EFI", "::PMUVET.EFI")
    mtools(image, "mcopy", LAUNCHERS / f"{quirk}.efi", "::EFI/BOOT/BOOTX64.EFI")
    return boot_image(image, "broadwell")


def test_both_siblings_run_with_no_free_page_below_1_mib(tmp_path):
    booted = launched(tmp_path, "NO_LOW_MEMORY")
    assert booted.of("core")[0]["apic"] == "0,1"
    assert_whole(booted, TRIALS)


def test_firmware_that_prints_from_a_timer_breaks_no_record(tmp_path):
    booted = launched(tmp_path, "PRINTS")
    assert b"launcher: a message" in booted.serial.partition(b" trial ")[2]
    assert_whole(booted, TRIALS)


def test_a_sibling_that_firmware_takes_back_is_started_again(tmp_path):
    booted = launched(tmp_path, "TAKES_PROCESSORS")
    assert b" trial " in booted.serial.partition(b"launcher: took the processors")[2]
    assert_whole(booted, TRIALS)


@pytest.mark.parametrize("boot", ["uefi", "bios"])
def test_the_clock_does_not_depend_on_the_pit(tmp_path, boot):
    machines = [
        boot_plan(tmp_path, "no-pmu", "", boot=boot, change=replacing("-M", "-M", board)).of("machine")[0]
        for board in ("q35", "q35,pit=off")
    ]
    assert [machine["clock"] for machine in machines] == ["acpi", "acpi"]
    assert 0.5 < int(machines[0]["tsc_khz"]) / int(machines[1]["tsc_khz"]) < 2


@pytest.mark.parametrize("boot", ["uefi", "bios"])
def test_the_log_names_the_board_and_no_serial_number(tmp_path, boot):
    tables = adding(
        *("-smbios", "type=0,vendor=Acme,version=F.12,date=03/04/2021", "-rtc", "base=2024-02-29T13:14:15"),
        *("-smbios", "type=1,manufacturer=Acme Inc.,product=Tower 9,serial=PRIVATE1"),
        *("-smbios", "type=2,manufacturer=Acme,product=X99-A,serial=PRIVATE2,asset=PRIVATE3"),
    )
    booted = boot_plan(tmp_path, "broadwell", "", boot=boot, change=tables)
    (machine,) = booted.of("machine")
    assert (machine["system"], machine["board"], machine["bios"]) == ("Tower 9", "X99-A", "F.12")
    assert machine["date"].startswith("2024-02-29T13:1")
    assert b"PRIVATE" not in booted.serial


def test_the_speed_that_firmware_chose_for_the_port_is_logged(tmp_path):
    table = tmp_path / "spcr.dat"
    port = struct.pack("<B3x4BQ", 0, 1, 8, 0, 1, 0x3F8)
    table.write_bytes((port + bytes([0] * 6 + [6])).ljust(44, b"\0"))  # 6 stands for 57,600 baud.
    booted = boot_plan(tmp_path, "broadwell", "", change=adding("-acpitable", f"sig=SPCR,data={table}"))
    assert booted.of("machine")[0]["baud"] == "57600"


def test_the_standard_plan_spares_the_stick_and_gives_the_verdicts_of_a_bios_boot(pmuvet, boot, tmp_path):
    image = tmp_path / "stick.img"
    assert pmuvet("image", "--hold", "0", "--listen", "0", output=image).status == 0
    booted = boot_image(image, "broadwell", change=adding("-d", "trace:blk_co_pwritev"))
    writes = [int(size) for size in re.findall(rb"blk_co_pwritev .* bytes (\d+)", booted.stderr)]
    assert 0 < len(writes) <= 100 and sum(writes) <= 4_000_000
    saved = pmuvet("report", image, output=tmp_path / "out")
    assert (saved.status, saved.decided) == (0, boot("broadwell").decided)


def test_the_result_stays_on_the_screen_and_the_run_still_ends(tmp_path):
    booted = boot_plan(tmp_path, "broadwell", "", "hold=1")
    assert re.search(rb"Finished.* 1 second", booted.serial, re.DOTALL)


def test_every_processor_runs_vector_code_and_rdpmc(boot, tmp_path):
    experiment = tmp_path / "vector.toml"
    experiment.write_text("""events = "instructions"
ring = 3
threads = [0, 1]
[kernel.mixed]
counts = {instructions = 4}
body = '''
addps xmm0, xmm1
vaddps ymm0, ymm1, ymm2
xor ecx, ecx
rdpmc
'''
""")
    for firmware in "uefi", "bios":
        result = boot("broadwell", "--boot", firmware, "--experiment", experiment)
        assert result.status == 0, result.stdout
        assert {(trial["ring"], trial["thread"]) for trial in result.trials()} == {(3, 0), (3, 1)}


def test_a_wake_up_between_the_comparison_and_the_halt_is_not_lost(tmp_path):
    """The debugger holds the sibling there while it is kicked, as an SMI would."""
    image, port, log = tmp_path / "stick.img", tmp_path / "gdb.sock", tmp_path / "serial.log"
    write_image(image, f"plan format=1 end=poweroff\n{PLAN}")
    listing = subprocess.check_output(["objdump", "-dMintel", built_file("pmuvet.elf")], text=True)
    kick, branch = re.search(
        r"cmp +DWORD PTR \[rdx\+(\w+)\].*\n *(\w+):.*jne.*\n(?:.*\n){2,3}.*hlt", listing
    ).groups()
    script = [
        *(f"target remote {port}", f"hbreak *0x{branch} thread 2 if *(int *)($rdx + {kick}) == 0"),
        *(
            "ignore 1 20",
            "continue",
            "delete",
            "set scheduler-locking on",
            f"set $kick = (int *)($rdx + {kick})",
        ),
        *(
            "thread 1",
            "watch *$kick",
            "continue",
            "delete",
            "stepi 120",
            "set scheduler-locking off",
            "detach",
        ),
    ]
    debugger = ["-chardev", f"socket,id=gdb,path={port},server=on,wait=off", "-gdb", "chardev:gdb", "-S"]
    qemu = command(image, "broadwell", boot="bios", change=replacing("-serial", "-serial", f"file:{log}"))
    with subprocess.Popen(["timeout", "120", *qemu, *debugger], stderr=subprocess.DEVNULL) as machine:
        while machine.poll() is None and not port.exists():
            time.sleep(0.05)
        said = subprocess.run(
            ["timeout", "100", "gdb", "-batch", *(f"-ex={line}" for line in script)], capture_output=True
        )
    assert b"New value" in said.stdout, said
    assert log.read_bytes().count(b" trial ") == TRIALS and b" note " not in log.read_bytes()
