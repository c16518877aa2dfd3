"""Finds QEMU, OVMF and a Linux kernel where the distributions put them."""

import os
import re
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import find_program, missing
from pmuvet.targets.options import OPTIONS

SHARE = Path("/usr/share")
BOOT = Path("/boot")
UNPACKED = Path(__file__).parents[3] / "build"
"""Where `make` leaves Debian's packages in a checkout."""
UNPACKED_LINUX = UNPACKED / "linux/vmlinuz"
# Linux's Documentation/arch/x86/boot.rst.
_LINUX_MAGIC, _LINUX_MAGIC_OFFSET = b"HdrS", 0x202
_BANNER_POINTER, _BANNER_BASE, _LONGEST_BANNER = 0x20E, 0x200, 256
_OVMF = (
    "ovmf/OVMF.fd",  # Debian and Ubuntu
    "OVMF/OVMF_CODE_4M.fd",
    "OVMF/OVMF_CODE.fd",
    "edk2/ovmf/OVMF_CODE.fd",  # Fedora
    "edk2/x64/OVMF_CODE.4m.fd",  # Arch
    "edk2/x64/OVMF_CODE.fd",
)
_SECURE = re.compile(r"\.(?:secboot|ms|snakeoil|strictnx)(?=\.)")


def _from_environment(option: str) -> Path | None:
    value = os.environ.get(OPTIONS[option].env)
    return Path(value) if value else None


def find_qemu(given: Path | None) -> str:
    given = given or _from_environment("qemu")
    if given is None:
        return find_program("qemu-system-x86_64", "qemu-system-x86")
    if not (given.is_file() and os.access(given, os.X_OK)):
        raise UsageError(f"--qemu: {given} is not a program")
    return str(given.absolute())


def find_ovmf(given: Path | None) -> tuple[Path, Path | None]:
    """The code, and the variables if they are a file of their own."""
    code = (
        given
        or _from_environment("ovmf")
        or next(filter(Path.is_file, (SHARE / name for name in _OVMF)), None)
    )
    if code is None:
        raise UsageError(f"{missing('OVMF', 'ovmf')}; or give --ovmf FILE, or --boot bios")
    variables = code.with_name(code.name.replace("CODE", "VARS")) if "CODE" in code.name else None
    if variables and needs_smm(code):
        # Variables of the same name hold keys, where they exist, and would refuse an unsigned stick.
        variables = variables.with_name(_SECURE.sub("", variables.name))
    for path in filter(None, [code, variables]):
        if not path.is_file():
            raise UsageError(f"OVMF's file {path} is missing")
    return code, variables


def needs_smm(code: Path) -> bool:
    return bool(_SECURE.search(code.name))


def find_linux(given: Path | None) -> Path:
    if named := given or _from_environment("linux"):
        if reason := _why_not_linux(named):
            raise UsageError(f"{'--linux' if given else OPTIONS['linux'].env}: {named} {reason}")
        return named.absolute()
    if not _why_not_linux(UNPACKED_LINUX):
        return UNPACKED_LINUX
    if installed := newest_installed_linux():
        return installed
    raise UsageError(
        f"--boot linux needs a Linux kernel, and there is no readable {BOOT}/vmlinuz-*; "
        f"give --linux FILE or set {OPTIONS['linux'].env}, or run `make` in a checkout to unpack Debian's"
    )


def newest_installed_linux() -> Path | None:
    installed = [path for path in BOOT.glob("vmlinuz-*") if not _why_not_linux(path)]
    return max(installed, key=lambda path: path.stat().st_mtime, default=None)


def linux_banner(path: Path) -> str:
    """The release, and how it was built. Empty if the file is no kernel."""
    if _why_not_linux(path):
        return ""
    with path.open("rb") as file:
        file.seek(_BANNER_POINTER)
        file.seek(_BANNER_BASE + int.from_bytes(file.read(2), "little"))
        return file.read(_LONGEST_BANNER).partition(b"\0")[0].decode("ascii", "replace")


def _why_not_linux(path: Path) -> str | None:
    if not os.path.isfile(path):
        return "is not a file"
    try:
        with path.open("rb") as file:
            file.seek(_LINUX_MAGIC_OFFSET)
            magic = file.read(len(_LINUX_MAGIC))
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return None if magic == _LINUX_MAGIC else "is not an x86 Linux kernel (a bzImage)"
