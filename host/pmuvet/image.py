"""Writes the USB image: a GPT disk with one FAT32 system partition."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from pmuvet.errors import UsageError
from pmuvet.tools import built_file, find_program

_SECTOR = 512
_SECTORS_PER_MIB = 2048
_START = _SECTORS_PER_MIB
# With one sector to a cluster this is well above the 65,525 clusters that make a volume FAT32.
_LENGTH = 46 * _SECTORS_PER_MIB
_DISK_BYTES = (_START + _LENGTH + _SECTORS_PER_MIB) * _SECTOR
_PARTITIONS = f"label: gpt\nstart={_START}, size={_LENGTH}, type=uefi, name=pmuvet\n"
_GEOMETRY = ["-c", "1", "-h", "64", "-s", "32", "-H", str(_START), "-T", str(_LENGTH)]


def write_image(path: Path, plan: str) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(
            f"{path} is not a regular file; write the image to a file, then copy that to the stick"
        )
    firmware = built_file("pmuvet.efi")
    sfdisk = find_program("sfdisk", "fdisk")
    mformat, mmd, mcopy = (find_program(name, "mtools") for name in ("mformat", "mmd", "mcopy"))

    # mtools gives meaning to characters in an image's path, so it only ever sees a plain relative one.
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        disk = Path(folder, "disk.img")
        disk.touch()
        os.truncate(disk, _DISK_BYTES)
        volume = ["-i", f"{disk.name}@@{_START * _SECTOR}"]
        _run(folder, [sfdisk, "--quiet", "--no-reread", "--no-tell-kernel", disk.name], _PARTITIONS)
        _run(folder, [mformat, *volume, "-F", *_GEOMETRY, "-v", "PMUVET", "::"])
        _run(folder, [mmd, *volume, "::EFI", "::EFI/BOOT", "::PMUVET"])
        _run(folder, [mcopy, *volume, str(firmware), "::EFI/BOOT/BOOTX64.EFI"])
        _run(folder, [mcopy, *volume, "-", "::PMUVET/PLAN.TXT"], plan)
        shutil.copyfile(disk, path)


def _run(folder: str, command: list[str], text: str = "") -> None:
    result = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True)
    if result.returncode:
        raise UsageError(f"{Path(command[0]).name} failed: {' '.join(result.stderr.split())}")
