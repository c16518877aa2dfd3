"""The firmware with no stick: from a boot server inside QEMU, and from an installed GRUB."""

import shlex
import subprocess
import sys

import pytest
from stick import Booted, assert_whole, mtools

from pmuvet.image.write import write_image
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.qemu import BOARD
from pmuvet.targets.simulator import simulator_arguments

pytestmark = pytest.mark.usefixtures("emulator")

PLAN = """plan format=1 end=poweroff
check id=a
group kernel=ten-thousand counts=instructions event=0x200c0 counter=0,1 thread=0,1
"""
# OVMF 2024 and later have no network stack without a source of random numbers.
UEFI = ("-bios", "/usr/share/ovmf/OVMF.fd", "-device", "virtio-rng-pci")
WEB_SERVER = """import sys
method = sys.stdin.buffer.readline().split()[0]
while True:
    while sys.stdin.buffer.readline().strip():
        pass
    file = open(sys.argv[1], "rb").read()
    head = f"HTTP/1.1 200 OK\\r\\nContent-Type: application/efi\\r\\nContent-Length: {len(file)}\\r\\n\\r\\n"
    sys.stdout.buffer.write(head.encode() + file * (method == b"GET"))
    sys.stdout.flush()
    method = (sys.stdin.buffer.readline().split() or sys.exit())[0]
"""


def machine(*arguments):
    return [
        find_qemu(None),
        *BOARD,
        "-no-reboot",
        *simulator_arguments("broadwell", "on", [], []),
        *arguments,
    ]


def start(*arguments):
    done = subprocess.run(["timeout", "120", *machine(*arguments)], capture_output=True, input=b"")
    return Booted(None, done.stdout, done.stderr)


def network(folder, boot_file, card="virtio-net-pci,romfile=", more=""):
    """With `restrict=on`, the guest reaches only the servers that QEMU itself runs."""
    return [
        *("-netdev", f"user,id=net,restrict=on,ipv6=off,tftp={folder},bootfile={boot_file}{more}"),
        *("-device", f"{card},netdev=net,bootindex=0"),
    ]


def test_uefi_pxe(pmuvet, tmp_path):
    file = tmp_path / "pmuvet.efi"
    assert pmuvet("image", "--only", "every-cpu", "--hold", "0", "--listen", "0", output=file).status == 0
    booted = start(*UEFI, *network(tmp_path, file.name))
    (tmp_path / "serial.log").write_bytes(booted.serial)
    assert pmuvet("report", tmp_path / "serial.log", output=tmp_path / "out").decided == {
        "every-cpu": "holds"
    }


def test_ipxe_over_http_on_uefi(tmp_path):
    """iPXE is the network card's ROM."""
    version = subprocess.getoutput("dpkg-query --show --showformat='${Version}' ipxe-qemu")
    if subprocess.call(["dpkg", "--compare-versions", version, "ge", "1.21.1+git2025"]) == 0:
        pytest.skip("Debian 13's UEFI ROMs hold only iPXE's drivers")
    write_image(tmp_path / "file", PLAN, "efi")
    (tmp_path / "server.py").write_text(WEB_SERVER)
    (tmp_path / "boot.ipxe").write_text("#!ipxe\nchain http://10.0.2.100/pmuvet.efi\n")
    server = f",guestfwd=tcp:10.0.2.100:80-cmd:{sys.executable} {tmp_path}/server.py {tmp_path}/file"
    assert_whole(start(*UEFI, *network(tmp_path, "boot.ipxe", "virtio-net-pci", server)))


def test_pxe_on_a_bios_through_grub(tmp_path):
    write_image(tmp_path / "pmuvet.elf", PLAN, "multiboot")
    (tmp_path / "grub.cfg").write_text("multiboot2 (pxe)/pmuvet.elf\nboot\n")
    grub = ["grub-mkimage", "-O", "i386-pc-pxe", "-p", "(pxe)/", "-c", "grub.cfg", "-o", "grub.pxe"]
    subprocess.run([*grub, "pxe", "tftp", "multiboot2", "boot"], cwd=tmp_path, check=True)
    assert_whole(start(*network(tmp_path, "grub.pxe", "e1000")))


def test_a_plan_sent_over_the_serial_line_replaces_the_one_inside(pmuvet, tmp_path):
    assert (
        pmuvet("image", "--only", "exact-count", "--listen", "10", output=tmp_path / "pmuvet.efi").status == 0
    )
    console = shlex.join(machine(*UEFI, *network(tmp_path, "pmuvet.efi")))
    result = pmuvet("run", "--exec", console, "--only", "every-cpu", output=tmp_path / "out")
    assert (result.status, result.decided) == (0, {"every-cpu": "holds"})


@pytest.mark.parametrize("firmware", ["uefi", "bios"])
def test_installed_grub(tmp_path, firmware):
    """The disk is a stick's image with its own programs and plan replaced."""
    disk, file = tmp_path / "disk.img", tmp_path / "file"
    write_image(disk, "")
    write_image(file, PLAN, "efi" if firmware == "uefi" else "multiboot")
    mtools(disk, "mdel", "::PMUVET/PLAN.TXT")
    if firmware == "uefi":
        (tmp_path / "grub.cfg").write_text("search.file /pmuvet.efi root\nchainloader /pmuvet.efi\nboot\n")
        grub = ["grub-mkimage", "-O", "x86_64-efi", "-p", "/", "-c", "grub.cfg", "-o", "grub.efi"]
        subprocess.run(
            [*grub, "part_gpt", "fat", "search_fs_file", "chain", "boot"], cwd=tmp_path, check=True
        )
        mtools(disk, "mcopy", "-o", tmp_path / "grub.efi", "::EFI/BOOT/BOOTX64.EFI")
    mtools(disk, "mcopy", "-o", file, "::pmuvet.efi" if firmware == "uefi" else "::PMUVET/PMUVET.ELF")
    assert_whole(start(*UEFI * (firmware == "uefi"), "-drive", f"if=ide,format=raw,file={disk}"))
