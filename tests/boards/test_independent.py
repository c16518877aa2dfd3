"""The stick on machines and firmware that share no code with QEMU or OVMF."""

import os
import subprocess

import pytest
from stick import Booted, assert_whole, boot_image

from pmuvet.image.write import write_image

pytestmark = pytest.mark.usefixtures("emulator")

PLAN = """plan format=1 end=poweroff
check id=a
group kernel=ten-thousand counts=instructions event=0x200c0 counter=0,1 thread=0,1
"""


@pytest.mark.parametrize("form", ["gpt", "mbr"])
def test_u_boot(tmp_path, form):
    image = tmp_path / "stick.img"
    write_image(image, PLAN.replace("poweroff", "reboot"), form)  # U-Boot cannot turn QEMU off.

    def u_boot(arguments):
        """It has no driver for QEMU's USB controller."""
        disk = [word.replace("usb-storage", "ide-hd") for word in arguments]
        return [*disk, "-bios", "/usr/lib/u-boot/qemu-x86_64/u-boot.rom"]

    booted = boot_image(image, "broadwell", boot="bios", change=u_boot)
    assert "U-Boot" in str(booted.of("machine"))
    assert_whole(booted)
    assert b" end " in booted.file("PMUVET/LOG0001.TXT")


def test_bochs(tmp_path):
    """Bochs has no PMU that counts: both siblings start, and the run reaches its end."""
    write_image(tmp_path / "stick.img", PLAN)
    (tmp_path / "bochsrc").write_text("""megs: 256
cpu: model=broadwell_ult, count=1:1:2, ips=50000000
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
ata0-master: type=disk, path=stick.img
boot: disk
com1: enabled=1, mode=file, dev=serial.log
display_library: term
sound: driver=dummy
panic: action=fatal
log: bochs.log
""")
    (tmp_path / "commands").write_text("continue\nquit\n")
    # Debian's Bochs starts in its debugger, and draws its screen on a terminal.
    bochs = ["script", "-qc", "timeout -s KILL 120 bochs -q -f bochsrc -rc commands", "screen"]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(bochs, cwd=tmp_path, env=environment, input=b"", capture_output=True)
    booted = Booted(tmp_path / "stick.img", (tmp_path / "serial.log").read_bytes())
    assert booted.of("machine")[0]["started"] == "2"
    assert booted.of("end"), booted.serial
