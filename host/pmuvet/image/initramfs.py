"""The initramfs of `--boot linux` and `--hypervisor kvm`: a cpio archive in the newc format."""

import stat
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pmuvet.base.errors import naming
from pmuvet.base.tools import LINUX_RUNNER, built_file


def write_initramfs(path: Path, plan: str) -> None:
    archive = pack_initramfs(
        {"pmuvet-linux": built_file(LINUX_RUNNER).read_bytes(), "plan.txt": plan.encode()}
    )
    with naming(path):
        path.write_bytes(archive)


def pack_initramfs(files: Mapping[str, bytes]) -> bytes:
    """Adds linux/guest/init.c, which knows the names of the others."""
    files = {"init": built_file("guest-init").read_bytes(), **files}
    folders = sorted({str(folder) for name in files for folder in PurePosixPath(name).parents[:-1]})
    members = [
        *(_member(folder, stat.S_IFDIR | 0o755, b"") for folder in folders),
        *(_member(name, stat.S_IFREG | 0o755, data) for name, data in files.items()),
        _member("TRAILER!!!", 0, b""),
    ]
    return b"".join(members)


def _member(name: str, mode: int, data: bytes) -> bytes:
    # Inode, mode, user, group, links, time, size, four device numbers, the name's size, checksum.
    numbers = (0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
    header = "070701" + "".join(f"{number:08x}" for number in numbers)
    return _padded(f"{header}{name}\0".encode()) + _padded(data)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
