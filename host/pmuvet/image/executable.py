"""The Linux runner with a plan appended, as one file to copy to another machine."""

import struct
from pathlib import Path

from pmuvet.base.tools import LINUX_RUNNER, built_file

_MAGIC = b"PVPLAN01"


def write_executable(path: Path, plan: str) -> None:
    text = plan.encode()
    path.write_bytes(built_file(LINUX_RUNNER).read_bytes() + text + struct.pack("<Q", len(text)) + _MAGIC)
    make_executable(path)


def is_runner(file: bytes) -> bool:
    return file.endswith(_MAGIC)


def make_executable(path: Path) -> None:
    """Whoever may read it may run it."""
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)
