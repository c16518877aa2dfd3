"""Finds QEMU and OVMF where the distributions put them."""

import os
from pathlib import Path

from pmuvet.errors import UsageError
from pmuvet.tools import find_program, missing

SHARE = Path("/usr/share")
_OVMF = (
    "ovmf/OVMF.fd",  # Debian and Ubuntu
    "OVMF/OVMF_CODE_4M.fd",
    "OVMF/OVMF_CODE.fd",
    "edk2/ovmf/OVMF_CODE.fd",  # Fedora
    "edk2/x64/OVMF_CODE.4m.fd",  # Arch
    "edk2/x64/OVMF_CODE.fd",
)


def find_qemu(given: Path | None) -> str:
    if given is None:
        return find_program("qemu-system-x86_64", "qemu-system-x86")
    if not (given.is_file() and os.access(given, os.X_OK)):
        raise UsageError(f"--qemu: {given} is not a program")
    return str(given.absolute())


def find_ovmf(given: Path | None) -> tuple[Path, Path | None]:
    """The code, and the variables if they are a file of their own."""
    code = given or next(filter(Path.is_file, (SHARE / name for name in _OVMF)), None)
    if code is None:
        raise UsageError(f"{missing('OVMF', 'ovmf')}; or give --ovmf FILE, or --boot bios")
    variables = code.with_name(code.name.replace("CODE", "VARS")) if "CODE" in code.name else None
    for path in filter(None, [code, variables]):
        if not path.is_file():
            raise UsageError(f"OVMF's file {path} is missing")
    return code, variables
