"""Finds what pmuvet does not hold as Python: its own built files, and other programs."""

import os
import shutil
from pathlib import Path

from pmuvet.base.errors import UsageError

BUILT = Path(__file__).parents[1] / "built"
LINUX_RUNNER = "pmuvet-linux"
_ELSEWHERE = {
    "qemu-system-x86": ("qemu-system-x86-core", "qemu-system-x86"),
    "ovmf": ("edk2-ovmf", "edk2-ovmf"),
    "fdisk": ("util-linux", "util-linux"),
    "grub-common": ("grub2-tools", "grub"),
    "grub-pc-bin": ("grub2-pc-modules", "grub"),
    "xorriso": ("xorriso", "libisoburn"),
    "sbsigntool": ("sbsigntools", "sbsigntools"),
    "libpfm4": ("libpfm", "libpfm"),
}
"""By Debian's name for a package: Fedora's and Arch's, where they differ."""
_ADMIN_FOLDERS = ["/usr/sbin", "/sbin"]


def built_file(name: str) -> Path:
    path = BUILT / name
    if not path.exists():
        raise UsageError(f"{path} is missing; run `make` to build it")
    return path


def missing(what: object, package: str) -> str:
    elsewhere = " (Fedora: {}, Arch: {})".format(*_ELSEWHERE[package]) if package in _ELSEWHERE else ""
    return f"{what} is not installed; it is in the package {package}{elsewhere}"


def find_program(name: str, package: str) -> str:
    folders = os.pathsep.join([*os.get_exec_path(), *_ADMIN_FOLDERS])
    path = shutil.which(name, path=folders)
    if path is None:
        raise UsageError(missing(name, package))
    return os.path.abspath(path)
