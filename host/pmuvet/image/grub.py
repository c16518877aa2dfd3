"""GRUB, which loads the Multiboot2 kernel on a machine with a BIOS."""

import struct
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import find_program, missing
from pmuvet.image.programs import run_program

SECTOR = 512
CORE_START = 34
"""The first sector after a GPT."""

_FOLDERS = [Path(top, name, "i386-pc") for top in ("/usr/lib", "/usr/share") for name in ("grub", "grub2")]
_MODULES = ["biosdisk", "part_gpt", "part_msdos", "fat", "iso9660", "search_fs_file", "multiboot2", "boot"]
# The prefix makes $root the boot drive's volume, which the search tries first. GRUB goes on after a
# command that fails, so a stick without a plan still boots.
_CONFIG = """\
search.file /PMUVET/PMUVET.ELF root $root
multiboot2 /PMUVET/PMUVET.ELF
module2 --nounzip /PMUVET/PLAN.TXT
boot
"""
_BOOT_CODE_BYTES = 440
# Where boot.img and the core's first sector each keep the number of the sector to load next.
_BOOT_NEXT, _CORE_NEXT = 0x5C, 0x1F4


def install_grub(disk: Path) -> None:
    """Does what grub-bios-setup does, which wants a real device."""
    boot = bytearray((_find_folder() / "boot.img").read_bytes()[:_BOOT_CODE_BYTES])
    core = bytearray(_core(disk.parent, "i386-pc", "(,1)/PMUVET"))
    struct.pack_into("<Q", boot, _BOOT_NEXT, CORE_START)
    struct.pack_into("<Q", core, _CORE_NEXT, CORE_START + 1)
    with disk.open("r+b") as file:
        file.write(boot)
        file.seek(CORE_START * SECTOR)
        file.write(core)


def el_torito_image(folder: Path) -> bytes:
    return _core(folder, "i386-pc-eltorito", "/PMUVET")


def _core(folder: Path, form: str, prefix: str) -> bytes:
    (folder / "grub.cfg").write_text(_CONFIG)
    options = ["-O", form, "-d", str(_find_folder()), "-p", prefix, "-c", "grub.cfg"]
    run_program(folder, [_find_mkimage(), *options, "-o", "core.img", *_MODULES])
    return (folder / "core.img").read_bytes()


def _find_mkimage() -> str:
    try:
        return find_program("grub2-mkimage", "grub2-tools")
    except UsageError:
        return find_program("grub-mkimage", "grub-common")


def _find_folder() -> Path:
    for folder in _FOLDERS:
        if (folder / "boot.img").is_file():
            return folder
    raise UsageError(missing(_FOLDERS[0], "grub-pc-bin"))
