"""The QEMU arguments for this host's virtual PMU, and the real processors that stand behind it."""

import os
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import parse_numbers

DEVICE = "/dev/kvm"
PROCESSORS = Path("/sys/devices/system/cpu")
_SMP = {"on": "2,sockets=1,cores=1,threads=2", "off": "1"}


def kvm_arguments(smt: str, model: str | None = None) -> list[str]:
    """`model` is what QEMU's -cpu takes. Only the model host has a PMU unless it is asked for."""
    try:
        os.close(os.open(DEVICE, os.O_RDWR))
    except OSError as error:
        raise UsageError(f"--kvm needs {DEVICE}, which cannot be opened: {error.strerror}") from None
    name, *features = (model or "host").split(",")
    return ["-accel", "kvm", "-cpu", ",".join([name, "pmu=on", *features]), "-smp", _SMP[smt]]


def host_core() -> list[int]:
    """Two siblings that this process may use, or else one processor. Processor 0 is the last choice."""
    allowed = os.sched_getaffinity(0)
    cores = [[each for each in _siblings(cpu) if each in allowed][:2] for cpu in sorted(allowed)]
    return max(cores, key=lambda core: (len(core), 0 not in core))


def _siblings(cpu: int) -> list[int]:
    """Linux's Documentation/ABI/stable/sysfs-devices-system-cpu."""
    try:
        text = (PROCESSORS / f"cpu{cpu}/topology/thread_siblings_list").read_text()
    except OSError:
        return [cpu]
    return list(parse_numbers(text.strip().replace("-", "..")))
