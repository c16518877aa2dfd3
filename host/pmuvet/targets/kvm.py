"""The QEMU arguments for this host's virtual PMU."""

import os

from pmuvet.errors import UsageError, unknown

DEVICE = "/dev/kvm"
_SMP = {"on": "2,sockets=1,cores=1,threads=2", "off": "1"}


def kvm_arguments(smt: str) -> list[str]:
    if smt not in _SMP:
        raise unknown("SMT setting", smt, _SMP)
    try:
        os.close(os.open(DEVICE, os.O_RDWR))
    except OSError as error:
        raise UsageError(f"--kvm needs {DEVICE}, which cannot be opened: {error.strerror}") from None
    return ["-accel", "kvm", "-cpu", "host,pmu=on", "-smp", _SMP[smt]]
