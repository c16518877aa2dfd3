"""Each form of the image boots on each firmware."""

import shutil
import subprocess
from pathlib import Path

import pytest
from stick import Booted, mtools

from pmuvet.image.signing import Signer
from pmuvet.image.write import write_image
from pmuvet.targets.simulator import simulator_arguments

pytestmark = pytest.mark.usefixtures("emulator")

PLAN = "plan format=1 id=600df00d end=reboot\ncheck id=tiny\ngroup kernel=ten-thousand event=0x200c0\n"
FIRMWARE = {"bios": [], "uefi": ["-bios", "/usr/share/ovmf/OVMF.fd"]}
SNAKEOIL = "/usr/share/ovmf/PkKek-1-snakeoil"


def command(image, *firmware):
    stick = ["-device", "qemu-xhci", "-device", "usb-storage,drive=stick,bootindex=0"]
    disc = ["-device", "ide-cd,drive=stick,bootindex=0"]
    return [
        *("timeout", "90", "qemu-system-x86_64", "-M", "q35", "-m", "256", "-nodefaults", "-no-reboot"),
        *("-display", "none", "-serial", "stdio", *simulator_arguments("broadwell", "off", (), ())),
        *("-drive", f"if=none,id=stick,format=raw,file={image}", *firmware),
        *(disc if image.suffix == ".iso" else stick),
    ]


def start(image, *firmware):
    return Booted(image, subprocess.run(command(image, *firmware), capture_output=True, input=b"").stdout)


def assert_ran_the_plan(booted):
    assert [check["id"] for check in booted.of("check")] == ["tiny"], booted.serial
    assert [end["status"] for end in booted.of("end")] == ["complete"]


@pytest.mark.parametrize("firmware", FIRMWARE)
@pytest.mark.parametrize("form", ["gpt", "mbr", "esp", "iso"])
def test_image_runs_its_plan(tmp_path, form, firmware):
    image = tmp_path / f"stick.{form}"
    write_image(image, PLAN, form)
    booted = start(image, *FIRMWARE[firmware])
    assert_ran_the_plan(booted)
    if firmware == "uefi" and form != "iso":
        assert b"tiny" in mtools(image, "mtype", "::PMUVET/LOG0001.TXT")


@pytest.fixture
def secure_boot(tmp_path):
    variables = shutil.copy("/usr/share/OVMF/OVMF_VARS_4M.snakeoil.fd", tmp_path)
    return [
        *("-M", "smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on"),
        *("-drive", "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M.snakeoil.fd"),
        *("-drive", f"if=pflash,format=raw,file={variables}"),
    ]


def test_secure_boot_runs_a_signed_image(tmp_path, secure_boot):
    key, image = tmp_path / "db.key", tmp_path / "stick.img"
    # The pass phrase of Debian's test key is published in the package's README.
    decrypt = ["openssl", "pkey", "-in", f"{SNAKEOIL}.key", "-passin", "pass:snakeoil", "-out", key]
    subprocess.run(decrypt, check=True)
    write_image(image, PLAN, signer=Signer(key, Path(f"{SNAKEOIL}.pem")))
    assert_ran_the_plan(start(image, *secure_boot))


def test_secure_boot_refuses_an_unsigned_image(tmp_path, secure_boot):
    image, serial = tmp_path / "stick.img", b""
    write_image(image, PLAN)
    with subprocess.Popen(
        command(image, *secure_boot), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as qemu:
        for line in qemu.stdout:
            serial += line
            if b"Access Denied" in line:
                break
        qemu.terminate()
    assert b"Access Denied" in serial
    assert not Booted(image, serial).records
