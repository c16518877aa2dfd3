"""Writes the image, which boots on UEFI and on a BIOS."""

import os
import shutil
import struct
import tempfile
from pathlib import Path

from pmuvet.base.errors import UsageError, naming, unknown
from pmuvet.base.tools import built_file, find_program
from pmuvet.image.embed import efi_with_plan, elf_with_plan, is_firmware
from pmuvet.image.executable import is_runner, make_executable, write_executable
from pmuvet.image.grub import CORE_START, SECTOR, el_torito_image, install_grub
from pmuvet.image.logs import stick_logs
from pmuvet.image.programs import mtools, run_program
from pmuvet.image.replace import replace_file, save_logs
from pmuvet.image.signing import Signer

FORMATS = ("gpt", "mbr", "esp", "iso", "efi", "multiboot", "linux")
_PROGRAMS = ("efi", "multiboot", "linux")

_MIB = 1 << 20
_START = _MIB // SECTOR
# With one sector to a cluster this is well above the 65,525 clusters that make a volume FAT32.
_LENGTH = 46 * _MIB // SECTOR
_DISK_BYTES = (_START + _LENGTH) * SECTOR + _MIB
_LABEL = "PMUVET"
_ISO_LABEL = 0x8028  # ECMA-119: byte 40 of the primary volume descriptor, which is in sector 16.
_LOADER, _README = "EFI/BOOT/BOOTX64.EFI", "README.TXT"
_PROGRAM, _PLAN = "PMUVET/PMUVET.ELF", "PMUVET/PLAN.TXT"
_LEFT_BY_A_BOOT = {"PMUVET/MARKER.BIN", "NVVARS"}  # OVMF without flash keeps its variables in NvVars.
_GPT = (
    f"label: gpt\nfirst-lba: {CORE_START}\nstart={_START}, size={_LENGTH}, type={{}}, name=pmuvet\n"
    f"start={CORE_START}, size={_START - CORE_START}, type=21686148-6449-6E6F-744E-656564454649, name=grub\n"
)
# A desktop mounts basic data, and hides an EFI system partition (udisks2's 80-udisks2.rules). Firmware
# looks for the boot file on every FAT volume of a removable disk (edk2's BmExpandMediaDevicePath).
_PARTITIONS = {
    "gpt": _GPT.format("EBD0A0A2-B9E5-4433-87C0-68B6B72699C7"),
    "esp": _GPT.format("uefi"),
    "mbr": f"label: dos\nstart={_START}, size={_LENGTH}, type=c, bootable\n",
}
# Some BIOSes boot only a disk with an active entry, and some UEFI firmware ignores a GPT whose protective
# entry is active. So the flag goes on a second entry, of type 0, as xorriso's --mbr-force-bootable puts it.
_SECOND_ENTRY = 462
_ACTIVE_ENTRY = struct.pack("<8B2I", 0x80, 0, 1, 0, 0, 0, 1, 0, 0, 1)


def write_image(
    path: Path, plan: str, form: str = "gpt", signer: Signer | None = None, force: bool = False
) -> Path | None:
    """Returns the folder to which the logs of an image that was already there have gone."""
    if form not in FORMATS:
        raise unknown("format", form, FORMATS)
    if path.exists() and not path.is_file():
        place = "the machine" if form in _PROGRAMS else "the stick"
        raise UsageError(
            f"{path} is not a regular file; write the image to a file, then copy that to {place}"
        )
    if path.exists() and not force:
        _refuse_to_lose(path)
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        tree, image = Path(folder, "tree"), Path(folder, "disk.img")
        with naming(image):
            if form == "linux":
                write_executable(image, plan)
            elif form == "multiboot":
                image.write_bytes(elf_with_plan(built_file("pmuvet.elf").read_bytes(), plan.encode()))
            elif form == "efi":
                _write_loader(
                    image, efi_with_plan(built_file("pmuvet.efi").read_bytes(), plan.encode()), signer
                )
            else:
                _gather(tree, plan, signer)
                if form == "iso":
                    _write_iso(image, tree)
                else:
                    _write_disk(image, tree, form)
        saved = save_logs(path)
        replace_file(image, path)
    if form == "linux":
        make_executable(path)
    return saved


def _refuse_to_lose(path: Path) -> None:
    if stick_logs(path):
        raise UsageError(
            f"{path} holds logs; choose another file, or give --force to copy them out and replace it"
        )
    if path.stat().st_size and not _is_only_an_image(path):
        raise UsageError(
            f"{path} holds what pmuvet did not write; choose another file, or give --force to replace it"
        )


def _is_only_an_image(path: Path) -> bool:
    """Whether `write_image` made the file, and nobody has added to it."""
    if path.stat().st_size > _DISK_BYTES:
        return False
    file = path.read_bytes()
    if is_firmware(file) or is_runner(file) or file.startswith(_LABEL.encode().ljust(32), _ISO_LABEL):
        return True
    if len(file) != _DISK_BYTES:
        return False
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        disk = Path(folder, "disk.img")
        disk.symlink_to(path.absolute())
        try:
            listing = mtools("mdir", disk, _START * SECTOR, "-/", "-a", "-b", "::")
        except UsageError:
            return False
    names = {line.removeprefix("::/") for line in listing.decode(errors="replace").upper().splitlines()}
    return {name for name in names if not name.endswith("/")} - _LEFT_BY_A_BOOT == {
        _LOADER,
        _README,
        _PROGRAM,
        _PLAN,
    }


def _write_loader(path: Path, binary: bytes, signer: Signer | None) -> None:
    path.write_bytes(binary)
    if signer:
        unsigned = path.rename(path.with_name("unsigned.efi"))
        signer.sign(unsigned, path)
        unsigned.unlink()


def _gather(tree: Path, plan: str, signer: Signer | None) -> None:
    loader = tree / _LOADER
    loader.parent.mkdir(parents=True)
    _write_loader(loader, built_file("pmuvet.efi").read_bytes(), signer)
    (tree / _README).write_text(Path(__file__).with_name(_README).read_text(), newline="\r\n")
    (tree / "PMUVET").mkdir()
    shutil.copyfile(built_file("pmuvet.elf"), tree / _PROGRAM)
    (tree / _PLAN).write_bytes(plan.encode())


def _write_disk(disk: Path, tree: Path, form: str) -> None:
    disk.touch()
    os.truncate(disk, _DISK_BYTES)
    sfdisk = [find_program("sfdisk", "fdisk"), "--quiet", "--no-reread", "--no-tell-kernel", disk.name]
    run_program(disk.parent, sfdisk, _PARTITIONS[form])
    _write_volume(disk, tree, _START, _LENGTH, "-F", "-c", "1")
    install_grub(disk)
    if form != "mbr":
        with disk.open("r+b") as file:
            file.seek(_SECOND_ENTRY)
            file.write(_ACTIVE_ENTRY)


def _write_volume(disk: Path, tree: Path, start: int, length: int, *options: str) -> None:
    geometry = ["-h", "64", "-s", "32", "-H", str(start), "-T", str(length)]
    mtools("mformat", disk, start * SECTOR, *options, *geometry, "-v", _LABEL, "::")
    files = [str(tree / name) for name in ("EFI", "PMUVET", _README)]
    mtools("mcopy", disk, start * SECTOR, "-s", *files, "::")


def _write_iso(image: Path, tree: Path) -> None:
    """UEFI sees only the FAT volume and GRUB only the ISO's own files, so each has a copy."""
    xorriso = find_program("xorriso", "xorriso")
    size = (sum(file.stat().st_size for file in tree.rglob("*")) // _MIB + 3) * _MIB
    volume = tree / "UEFI.IMG"
    volume.touch()
    os.truncate(volume, size)
    _write_volume(volume, tree, 0, size // SECTOR)
    (tree / "BIOS.IMG").write_bytes(el_torito_image(image.parent))
    bios = ["-b", "BIOS.IMG", "-no-emul-boot", "-boot-load-size", "4", "-boot-info-table"]
    uefi = ["-eltorito-alt-boot", "-e", volume.name, "-no-emul-boot"]
    options = ["-as", "mkisofs", "-quiet", "-r", "-V", _LABEL, *bios, *uefi]
    run_program(image.parent, [xorriso, *options, "-o", image.name, tree.name])
