"""QEMU with OVMF or SeaBIOS, booting the image as a USB stick."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pmuvet.image.write import write_image
from pmuvet.targets.installed import find_ovmf, find_qemu, needs_smm
from pmuvet.targets.link import Connection
from pmuvet.targets.monitor import qemu_link

BOARD = ("-M", "q35", "-m", "256", "-nodefaults", "-display", "none", "-serial", "stdio")


def escape(value: object) -> str:
    """In the value of a QEMU option, a comma is written twice."""
    return str(value).replace(",", ",,")


class QemuTarget:
    virtual = True
    listen = 3
    """After a reset, the host tells the firmware which trial was lost."""

    def __init__(
        self,
        machine: Sequence[str],
        boot: str = "uefi",
        qemu: Path | None = None,
        ovmf: Path | None = None,
        pins: Sequence[int] = (),
    ) -> None:
        """`machine` holds the arguments that choose the accelerator and the processor.

        With `pins` (see `qemu_link`) the machine is KVM's, and what QEMU says is passed on.
        """
        self._program = find_qemu(qemu)
        self._firmware = _ovmf_arguments(*find_ovmf(ovmf)) if boot == "uefi" else []
        self._machine = machine
        self._pins = pins

    def command(self, image: Path, reboot: bool = False) -> list[str]:
        return [
            self._program,
            *BOARD,
            *([] if reboot else ["-no-reboot"]),
            *(*self._firmware, *self._machine),
            *("-device", "qemu-xhci", "-device", "usb-storage,drive=stick,bootindex=0"),
            *("-drive", f"if=none,id=stick,format=raw,file={escape(image)}"),
        ]

    @contextmanager
    def start(self, plan: str) -> Iterator[Connection]:
        with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
            image = Path(folder, "stick.img")
            write_image(image, plan)
            with qemu_link(self.command(image, reboot=True), self._pins) as link:
                yield Connection(link, reset=link.reset, remarks=link.remarks if self._pins else list)


def _ovmf_arguments(code: Path, variables: Path | None) -> list[str]:
    if variables is None:
        return ["-bios", str(code)]
    # A build for Secure Boot keeps its variables in flash that only SMM may write (edk2's OvmfPkg/README).
    secure = ["-M", "smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on"]
    return [
        *(secure if needs_smm(code) else []),
        *("-drive", f"if=pflash,format=raw,readonly=on,file={escape(code)}"),
        *("-drive", f"if=pflash,format=raw,snapshot=on,file={escape(variables)}"),
    ]
