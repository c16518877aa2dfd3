"""Finds a Xen hypervisor: its own file, an unpacked package, or a build tree."""

import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from pmuvet.base.errors import UsageError, naming
from pmuvet.targets.installed import BOOT, UNPACKED

_FILES = "boot/xen*.gz", "xen/xen.gz", "xen*.gz"
_MULTIBOOT_MAGIC, _MULTIBOOT_REACH = (0x1BADB002).to_bytes(4, "little"), 8192


@dataclass(frozen=True)
class Xen:
    image: bytes
    version: str


def find_xen(given: Path | None) -> Xen:
    paths = [given] if given else [UNPACKED / "hypervisors/xen", BOOT]
    files = [
        file
        for path in paths
        for file in (
            [path] if path.is_file() else (f for name in _FILES for f in sorted(path.glob(name))[-1:])
        )
    ]
    if not files:
        raise UsageError(
            f"--xen: {given} is not Xen's file, and holds no xen*.gz"
            if given
            else "--hypervisor xen needs Xen; give --xen PATH, or run `make` in a checkout to unpack Debian's"
        )
    file = files[0].resolve()
    with naming(file):
        image = file.read_bytes()
    try:
        image = gzip.decompress(image) if file.suffix == ".gz" else image
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UsageError(f"{file} is damaged: {error}") from None
    if _MULTIBOOT_MAGIC not in image[:_MULTIBOOT_REACH] or b"Xen version" not in image:
        raise UsageError(f"{file} is not a Xen hypervisor for Multiboot, as xen.gz is")
    return Xen(image, _version(file))


def _version(file: Path) -> str:
    """The image has no version in one piece. The head of its configuration has, and often its name."""
    configs = [each for each in (file.with_suffix(".config"), file.with_name(".config")) if each.is_file()]
    text = " ".join([*(config.read_text(errors="replace") for config in configs), file.name])
    found = re.search(r"(?:Xen/x86 |xen-)(\d+\.\d+(?:\.\d+)?)", text)
    return found[1] if found else ""
