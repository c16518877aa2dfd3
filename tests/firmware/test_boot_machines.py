"""The shipped image on the machines that a lab has: other topologies, ports and sticks."""

import re
import struct
import subprocess

import pytest
from stick import Booted, assert_whole, boot_image, boot_plan, command, mtools, replacing

from pmuvet.base.tools import built_file
from pmuvet.image.write import write_image

pytestmark = pytest.mark.usefixtures("emulator")

PLAN = """check id=a
group kernel=ten-thousand counts=instructions event=0x200c0 thread=0,1 -- name=count
group kernel=ten-thousand counts=instructions event=0x200c0 measure=overflow period=500 thread=0,1
"""


def bios(folder, lines=PLAN, **options):
    return boot_plan(folder, "broadwell", lines, boot="bios", **options)


@pytest.mark.parametrize("boot", ["uefi", "bios"])
def test_x2apic(tmp_path, boot):
    booted = boot_plan(tmp_path, "broadwell", PLAN, inject=["x2apic=1"], boot=boot)
    assert booted.of("machine")[0]["apic"] == "x2apic"
    assert_whole(booted)


def test_several_sockets(tmp_path):
    booted = bios(tmp_path, change=replacing("-smp", "-smp", "12,sockets=2,cores=3,threads=2"))
    assert (booted.of("machine")[0]["started"], booted.of("core")[0]["apic"]) == ("12", "0,1")
    assert_whole(booted)


def test_a_processor_that_never_starts_is_named_and_another_core_is_used(tmp_path):
    booted = bios(tmp_path, inject=["deaf-cpu=1"], change=replacing("-smp", "-smp", "4,cores=2,threads=2"))
    assert booted.of("note") == [{"text": "the processor with APIC ID 1 did not start"}]
    assert booted.of("core")[0]["apic"] == "2,3"
    assert_whole(booted)


@pytest.mark.parametrize("uart", ["auto", "io:0x2f8"])
def test_com2(tmp_path, uart):
    port = ["-chardev", "stdio,id=line", "-device", "isa-serial,index=1,chardev=line"]
    booted = bios(tmp_path, settings=f"uart={uart}", change=replacing("-serial", *port))
    assert booted.of("machine")[0]["uart"] == "0x2f8"
    assert_whole(booted)


def test_spcr_comes_before_probing(tmp_path):
    (tmp_path / "spcr").write_bytes(struct.pack("<I4BQ6xB21x", 0, 1, 8, 0, 1, 0x2F8, 7))
    table = ["-acpitable", f"sig=SPCR,data={tmp_path}/spcr"]
    booted = bios(tmp_path, change=replacing("-serial", "-serial", "null", "-serial", "stdio", *table))
    assert booted.of("machine")[0]["uart"] == "0x2f8"


@pytest.mark.parametrize("uart", ["auto", "pci:0:22:0"])
def test_a_pci_uart(tmp_path, uart):
    port = ["-chardev", "stdio,id=line", "-device", "pci-serial,addr=16.0,chardev=line"]
    assert_whole(bios(tmp_path, settings=f"uart={uart}", change=replacing("-serial", *port)))


def test_a_memory_mapped_uart(tmp_path):
    """QEMU's PC has none, so plain memory stands in: a port that is ready and keeps its last byte."""
    memory = tmp_path / "memory"
    address = 200 << 20
    with memory.open("wb") as file:
        file.truncate(256 << 20)
        file.seek(address + 5 * 4)
        file.write(b"\x60")
    backend = ["-object", f"memory-backend-file,id=ram,size=256M,share=on,mem-path={memory}"]
    change = replacing("-M", *backend, "-M", "q35,memory-backend=ram")
    assert not bios(tmp_path, settings=f"uart=mmio:{address}:4", change=change).records
    with memory.open("rb") as file:
        file.seek(address)
        assert struct.unpack("<5I", file.read(20)) == (ord("\n"), 0, 1, 3, 3)


def test_without_a_uart_the_stick_has_the_log(tmp_path):
    booted = boot_plan(tmp_path, "broadwell", PLAN, change=replacing("-serial"))
    saved = Booted(booted.image, booted.file("PMUVET/LOG0001.TXT"))
    assert saved.of("machine")[0]["uart"] == "none"
    assert_whole(saved)


def test_a_read_only_stick(tmp_path):
    booted = boot_plan(
        tmp_path, "broadwell", PLAN, change=lambda words: [*words[:-1], words[-1] + ",readonly=on"]
    )
    assert b"Log file: none" in booted.serial
    assert_whole(booted)


def test_a_full_stick(tmp_path):
    image = tmp_path / "stick.img"
    write_image(image, "plan format=1 end=poweroff\n" + PLAN)
    free = int(re.sub(rb"\D", b"", re.search(rb"([\d ]+) bytes free", mtools(image, "mdir", "::"))[1]))
    (tmp_path / "filler").write_bytes(bytes(free))
    mtools(image, "mcopy", tmp_path / "filler", "::")
    booted = boot_image(image, "broadwell")
    assert b"The stick is full" in booted.serial
    assert_whole(booted)


def until(arguments, wanted, times=1):
    with subprocess.Popen(
        ["timeout", "300", *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as qemu:
        lines = [next((line for line in qemu.stdout if wanted in line), None) for _ in range(times)]
        qemu.terminate()
    return lines


def test_a_processor_without_64_bits_is_told_so(tmp_path):
    write_image(tmp_path / "stick.img", "plan format=1\n")
    arguments = command(
        tmp_path / "stick.img", "no-pmu", boot="bios", change=replacing("-cpu", "-cpu", "pentium3")
    )
    assert all(until(arguments, b"64-bit"))


@pytest.mark.parametrize("boot", ["uefi", "bios"])
def test_reboot_runs_the_plan_again(tmp_path, boot):
    write_image(tmp_path / "stick.img", "plan format=1 end=reboot\n")
    arguments = command(tmp_path / "stick.img", "no-pmu", boot=boot)
    arguments.remove("-no-reboot")
    assert all(until(arguments, b" end status=", times=2))


def test_microcode_is_applied_on_every_core(tmp_path):
    header = [1, 0x30, 0, 0x306D4, 0, 1, 0x02, 976, 1024]
    header[4] = -sum(header) % 2**32
    update = struct.pack("<9I", *header).ljust(1024, b"\0")
    lines = "".join(f"microcode hex={update[at : at + 512].hex()}\n" for at in (0, 512))
    booted = bios(tmp_path, lines + PLAN, change=replacing("-smp", "-smp", "4,cores=2,threads=2"))
    changes = [
        (each["cpus"], each["before"], each["after"], each["result"]) for each in booted.of("microcode")
    ]
    assert changes == [("0..3", "0x2f", "0x30", "applied")]
    other = boot_plan(tmp_path, "haswell", lines, boot="bios")
    assert {each["result"] for each in other.of("microcode")} == {"no-match"}


def test_no_section_is_both_writable_and_executable():
    image = built_file("pmuvet.efi").read_bytes()
    (header,) = struct.unpack_from("<I", image, 60)
    count, size = struct.unpack_from("<H12xH", image, header + 6)
    sections = [struct.unpack_from("<12xI20xI", image, header + 24 + size + 40 * i) for i in range(count)]
    executable, writable = 1 << 29, 1 << 31
    assert [flags & writable for _, flags in sections if flags & executable] == [0]
    assert not any(address % 4096 for address, _ in sections)
    assert struct.unpack_from("<H", image, header + 94)[0] & 0x100


def test_a_kernel_from_the_plan_is_rehearsed_on_a_bios_too(tmp_path):
    kernel = built_file("kernels/loop.bin").read_bytes().replace(b"loop\0", b"mine\0")
    lines = f"kernel hex={(kernel + bytes(-len(kernel) % 64)).hex()}\n" + PLAN.replace("ten-thousand", "mine")
    assert_whole(bios(tmp_path, lines))
