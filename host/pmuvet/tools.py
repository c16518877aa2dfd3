"""Finds what pmuvet does not hold as Python: its own built files, and other programs."""

import os
import shutil
from pathlib import Path

from pmuvet.errors import UsageError

BUILT = Path(__file__).parent / "built"
_ADMIN_FOLDERS = ["/usr/sbin", "/sbin"]


def built_file(name: str) -> Path:
    path = BUILT / name
    if not path.exists():
        raise UsageError(f"{path} is missing; run `make` to build it")
    return path


def find_program(name: str, package: str) -> str:
    folders = os.pathsep.join([*os.get_exec_path(), *_ADMIN_FOLDERS])
    path = shutil.which(name, path=folders)
    if path is None:
        raise UsageError(f"{name} is not installed; it is in the package {package}")
    return os.path.abspath(path)
