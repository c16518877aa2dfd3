"""Builds the firmware and the simulator into the package. The rest is in pyproject.toml."""

import shutil
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

PROGRAMS = {"make": "make", "cc": "gcc", "objcopy": "binutils", "nasm": "nasm"}
GNU_EFI = Path("/usr/include/efi/efi.h")


class BuildProducts(build_py):
    def run(self) -> None:
        if not self.editable_mode:
            lacking = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
            lacking += [] if GNU_EFI.exists() else ["gnu-efi (Fedora: gnu-efi-devel)"]
            if lacking:
                raise SystemExit(f"pmuvet: to build from source, install the packages: {', '.join(lacking)}")
            # An empty PACKAGES keeps make from installing anything.
            subprocess.run(["make", "-j2", "products", "PACKAGES="], check=True)
            shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()


class LinuxWheel(bdist_wheel):
    """The simulator is x86-64 code for QEMU, and needs no particular Python."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", "linux_x86_64"


setup(cmdclass={"build_py": BuildProducts, "bdist_wheel": LinuxWheel})
