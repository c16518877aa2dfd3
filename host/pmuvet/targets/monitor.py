"""A running QEMU: its serial port, its monitor (QMP), and what it says on standard error."""

import json
import os
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pmuvet.targets.link import LinkClosed, Pump
from pmuvet.targets.process import ProcessLink, process_link

# QEMU then dumps the registers and stays up (accel/kvm/kvm-all.c, target/i386/kvm/kvm.c).
_FATAL = re.compile(r"(?:KVM internal error|KVM: entry failed|KVM: unknown exit|error: kvm run failed).*")
_CHUNK = 1 << 16


class QemuLink:
    def __init__(self, serial: ProcessLink, monitor: socket.socket, pins: Sequence[int]) -> None:
        self._serial = serial
        self._monitor = monitor
        self._pins = pins
        self._replies = b""
        self._remarks: list[str] = []
        self._execute("qmp_capabilities")
        if pins:
            self._execute("query-cpus-fast")

    def read(self, timeout: float) -> bytes:
        self._follow_monitor()
        data = self._serial.read(timeout)
        self._remarks += self._serial.new_errors()
        if not data and (fatal := _FATAL.search("\n".join(self._remarks))):
            raise LinkClosed(f"QEMU stopped the machine: {fatal[0]}")
        return data

    def write(self, data: bytes) -> None:
        self._serial.write(data)

    def reset(self, _: Pump) -> None:
        self._execute("system_reset")

    def remarks(self) -> list[str]:
        """All that QEMU has said."""
        return [f"QEMU says: {line}" for line in self._remarks]

    def _execute(self, command: str) -> None:
        with suppress(OSError):  # If QEMU has gone, its serial port says why.
            self._monitor.sendall(json.dumps({"execute": command, "id": command}).encode() + b"\n")

    def _follow_monitor(self) -> None:
        with suppress(OSError):
            self._replies += self._monitor.recv(_CHUNK, socket.MSG_DONTWAIT)
        *lines, self._replies = self._replies.split(b"\n")
        for reply in map(json.loads, lines):
            if reply.get("id") == "query-cpus-fast":
                self._pin([cpu["thread-id"] for cpu in reply["return"]])
                self._execute("cont")

    def _pin(self, threads: Sequence[int]) -> None:
        if len(threads) > len(self._pins):
            self._remarks.append(f"only {len(self._pins)} of its {len(threads)} processors are pinned")
        for thread, cpu in zip(threads, self._pins, strict=False):
            try:
                os.sched_setaffinity(thread, {cpu})
            except OSError as error:
                raise LinkClosed(f"QEMU cannot be pinned to processor {cpu}: {error.strerror}") from None


@contextmanager
def qemu_link(command: Sequence[str], pins: Sequence[int] = ()) -> Iterator[QemuLink]:
    """`pins` has a real processor for each virtual one, which is bound to it before it starts."""
    ours, theirs = socket.socketpair()
    monitor = ["-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "chardev=qmp,mode=control"]
    paused = ["-S"] if pins else []
    with ours, theirs, process_link([*command, *monitor, *paused], "QEMU", [theirs.fileno()]) as serial:
        yield QemuLink(serial, ours, pins)
