"""QEMU with OVMF, booting the image as a USB stick."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pmuvet.errors import UsageError
from pmuvet.image import write_image
from pmuvet.targets.link import Link, process_link
from pmuvet.tools import find_program

_OVMF = (Path("/usr/share/ovmf/OVMF.fd"), Path("/usr/share/qemu/OVMF.fd"))


def escape(value: object) -> str:
    """In the value of a QEMU option, a comma is written twice."""
    return str(value).replace(",", ",,")


class QemuTarget:
    def __init__(self, machine: Sequence[str]) -> None:
        """`machine` holds the arguments that choose the accelerator and the processor."""
        self._program = find_program("qemu-system-x86_64", "qemu-system-x86")
        self._ovmf = _find_ovmf()
        self._machine = machine

    def command(self, image: Path) -> list[str]:
        return [
            self._program,
            *("-M", "q35", "-m", "256", "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"),
            *("-bios", str(self._ovmf), *self._machine),
            *("-device", "qemu-xhci", "-device", "usb-storage,drive=stick,bootindex=0"),
            *("-drive", f"if=none,id=stick,format=raw,file={escape(image)}"),
        ]

    @contextmanager
    def start(self, plan: str) -> Iterator[Link]:
        with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
            image = Path(folder, "stick.img")
            write_image(image, plan)
            with process_link(self.command(image)) as link:
                yield link


def _find_ovmf() -> Path:
    for path in _OVMF:
        if path.is_file():
            return path
    raise UsageError(f"{_OVMF[0]} is not installed; it is in the package ovmf")
