"""A real hypervisor on the simulated chip, with the firmware as its guest (docs/hypervisors.md)."""

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pmuvet.base.errors import UsageError, naming
from pmuvet.base.tools import built_file
from pmuvet.image.initramfs import pack_initramfs
from pmuvet.image.pvh import pvh_kernel
from pmuvet.log.private import public_arguments
from pmuvet.targets.guest import SIMULATOR_WORDS
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.link import Connection, Link, LinkClosed
from pmuvet.targets.linux_files import find_kvm
from pmuvet.targets.monitor import qemu_link
from pmuvet.targets.qemu import BOARD, escape
from pmuvet.targets.xen_files import find_xen

_LINUX_WORDS = [
    *("console=ttyS1", "quiet", "panic=-1", "oops=panic", *SIMULATOR_WORDS),
    *("nmi_watchdog=0", "nosoftlockup"),  # The first would hold a counter.
    *("mitigations=off", "nokaslr", "no_timer_check"),  # These only save time.
]
_LONGEST_ARGUMENTS = 1500
"""Linux drops what is beyond 2,048 bytes of its command line (COMMAND_LINE_SIZE)."""
_XEN_WORDS = (
    "console=com2 com2=115200 dom0=pvh dom0_mem=512M dom0_max_vcpus=1 vpmu=1 spec-ctrl=no no-real-mode"
)
_REFUSAL = re.compile(r"^init: ((?:this kernel|KVM for AMD) [ -~]*)", re.MULTILINE)
_COMPLAINT = re.compile(
    r"(?:^init: |Kernel panic|Panic on CPU \d+:\s+\(XEN\) |Hardware Dom0 )[ -~]*", re.MULTILINE
)


def linux_words(arguments: Sequence[str]) -> list[str]:
    words = [word for argument in arguments for word in argument.split()]
    text = " ".join(words)
    if "--" in words or len(text) > _LONGEST_ARGUMENTS or not (text.isascii() and text.isprintable()):
        raise UsageError(f"--linux-arg takes up to {_LONGEST_ARGUMENTS} characters of ASCII, and no `--`")
    return words


class HypervisorTarget(ABC):
    """The guest has the first serial port to itself, and the hypervisor's console is the second."""

    virtual = True
    listen = 0
    uart = "auto"

    def __init__(self, machine: Sequence[str], qemu: Path | None, notes: dict[str, str]) -> None:
        self._program = find_qemu(qemu)
        self._machine = machine
        self.notes = notes
        """For the log's `begin` record."""

    @abstractmethod
    def _boot(self, plan: str) -> tuple[bytes, bytes, list[str]]:
        """The hypervisor, the file that it starts its guest from, and further arguments of QEMU."""

    @contextmanager
    def start(self, plan: str) -> Iterator[Connection]:
        with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
            kernel, initrd, console = (Path(folder, name) for name in ("kernel", "initrd", "console"))
            hypervisor, guest, arguments = self._boot(plan)
            with naming(Path(folder)):
                kernel.write_bytes(hypervisor)
                initrd.write_bytes(guest)
                console.touch()
            command = [
                *(self._program, *BOARD, "-m", "1024", "-no-reboot"),
                *("-chardev", f"file,id=console,path={escape(console)}", "-serial", "chardev:console"),
                *("-kernel", str(kernel), "-initrd", str(initrd), *arguments, *self._machine),
            ]
            with qemu_link(command) as link:
                yield Connection(_Explained(link, console))


class KvmTarget(HypervisorTarget):
    uart = "monitor:0x500"
    """As linux/guest/vmm/board.c has it."""

    def __init__(
        self, machine: Sequence[str], qemu: Path | None, linux: Path | None, arguments: Sequence[str] = ()
    ) -> None:
        self._words = linux_words(arguments)
        text = " ".join(self._words)
        self._linux = find_kvm(linux)
        super().__init__(
            machine,
            qemu,
            {"host": "kvm", "host_version": self._linux.version, "host_args": public_arguments(text)},
        )

    def _monitor(self, plan: str) -> dict[str, bytes]:
        """The program /vmm, which linux/guest/init.c runs once KVM is loaded, and what that needs."""
        return {"vmm": built_file("guest-vmm").read_bytes(), "firmware.elf": pvh_kernel(plan)}

    def _boot(self, plan: str) -> tuple[bytes, bytes, list[str]]:
        modules = {
            f"modules/{n:02}-{name}.ko": data for n, (name, data) in enumerate(self._linux.modules.items())
        }
        line = " ".join([*_LINUX_WORDS, *self._words, "--", "kvm"])
        return self._linux.image, pack_initramfs(modules | self._monitor(plan)), ["-append", line]


class XenTarget(HypervisorTarget):
    """The firmware is the first domain, so no tool stack is needed. As a PVH one, it needs an IOMMU."""

    def __init__(self, machine: Sequence[str], qemu: Path | None, xen: Path | None) -> None:
        self._xen = find_xen(xen)
        super().__init__(machine, qemu, {"host": "xen", "host_version": self._xen.version})

    def _boot(self, plan: str) -> tuple[bytes, bytes, list[str]]:
        return self._xen.image, pvh_kernel(plan), ["-append", _XEN_WORDS, "-device", "intel-iommu"]


class _Explained:
    """QEMU exits with 0 when the hypervisor gives up, so the cause is taken from the console."""

    def __init__(self, link: Link, console: Path) -> None:
        self._link = link
        self._console = console

    def read(self, timeout: float) -> bytes:
        try:
            return self._link.read(timeout)
        except LinkClosed:
            said = self._console.read_text("ascii", "replace")
            if refusal := _REFUSAL.search(said):
                raise UsageError(refusal[1]) from None
            if complaint := _COMPLAINT.search(said):
                raise LinkClosed("the hypervisor gave up", " ".join(complaint[0].split())) from None
            raise

    def write(self, data: bytes) -> None:
        self._link.write(data)
