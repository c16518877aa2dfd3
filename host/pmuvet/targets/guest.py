"""QEMU booting Linux, with the runner and its plan in the initramfs."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pmuvet.image.initramfs import write_initramfs
from pmuvet.targets.installed import find_linux, find_qemu
from pmuvet.targets.link import Connection, Link, LinkClosed
from pmuvet.targets.monitor import qemu_link
from pmuvet.targets.qemu import BOARD

PLUGIN_SETTING = "unmodelled=stop"
"""Linux survives a #GP from a counter's MSR and then reads 0, which would convict the chip."""
SIMULATOR_WORDS = [
    # The simulator's TSC falls behind. If Linux finds that out while it starts a processor, it hangs.
    "tsc=unstable",
    # QEMU 7.2 pops a far return's frame as the supervisor, so SMAP makes one in ring 3 loop.
    "clearcpuid=smap",
    # These only save time. The calls set up tracing.
    "cryptomgr.notests",
    "initcall_blacklist=trace_eval_init,tracer_init_tracefs,init_blk_tracer,init_kprobe_trace",
]
_COMPLAINT = re.compile(rb"(?:^init: |Kernel panic)[ -~]*", re.MULTILINE)
_KEPT_BYTES = 1 << 14


@dataclass(frozen=True)
class GuestSettings:
    """How linux/guest/init.c sets Linux up. None leaves its default."""

    paranoid: int | None = None
    rdpmc: int | None = None
    """For /sys/bus/event_source/devices/cpu*/rdpmc."""
    cpus: Sequence[int] | None = None
    """Those that the runner may use, by Linux's numbers."""
    root: bool = False
    sample_rate: int | None = None
    """For kernel.perf_event_max_sample_rate."""
    cpu_percent: int | None = None
    """For kernel.perf_cpu_time_max_percent."""

    def words(self) -> list[str]:
        mask = hex(sum(1 << cpu for cpu in set(self.cpus))) if self.cpus else None
        values = {"paranoid": self.paranoid, "rdpmc": self.rdpmc, "cpus": mask}
        values |= {"sample_rate": self.sample_rate, "cpu_percent": self.cpu_percent}
        words = [f"{key}={value}" for key, value in values.items() if value is not None]
        return [*words, "root"] if self.root else words


class GuestTarget:
    virtual = True
    listen = 0

    def __init__(
        self,
        machine: Sequence[str],
        qemu: Path | None = None,
        linux: Path | None = None,
        settings: GuestSettings | None = None,
        pins: Sequence[int] = (),
    ) -> None:
        """`machine` and `pins` are as `QemuTarget` takes them."""
        self._pins = pins
        self._program = find_qemu(qemu)
        self._linux = find_linux(linux)
        self._machine = machine
        self._settings = settings or GuestSettings()

    def command(self, initramfs: Path) -> list[str]:
        words = ["console=ttyS0,115200", "quiet", "panic=-1"]
        if "-plugin" in self._machine:
            words += SIMULATOR_WORDS
        return [
            *(self._program, *BOARD, "-no-reboot", *self._machine),
            *("-kernel", str(self._linux), "-initrd", str(initramfs)),
            *("-append", " ".join([*words, "--", *self._settings.words()])),
        ]

    @contextmanager
    def start(self, plan: str) -> Iterator[Connection]:
        with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
            initramfs = Path(folder, "initramfs")
            write_initramfs(initramfs, plan)
            with qemu_link(self.command(initramfs), self._pins) as link:
                yield Connection(_Console(link), remarks=link.remarks if self._pins else list)


class _Console:
    """QEMU exits with 0 when its guest gives up, so the cause is taken from the console."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._tail = b""

    def read(self, timeout: float) -> bytes:
        try:
            data = self._link.read(timeout)
        except LinkClosed:
            if complaint := _COMPLAINT.search(self._tail):
                said = complaint[0].decode()
                if said.startswith("init: "):  # Those are pmuvet's own words.
                    raise LinkClosed(said) from None
                raise LinkClosed("Linux panicked", said) from None
            raise
        self._tail = (self._tail + data)[-_KEPT_BYTES:]
        return data

    def write(self, data: bytes) -> None:
        self._link.write(data)
