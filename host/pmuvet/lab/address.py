"""Reads the value of `--pmuvet-target`."""

import importlib.util
import shlex
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.lab.labfile import load_lab, select_machines
from pmuvet.lab.machine_command import PYTHON, Machine
from pmuvet.targets.simulator import simulator_arguments

_FORMS = (
    "local, sim:CPU, kvm, serial:PORT-OR-URL, exec:COMMAND, log:FILE, lab:FILE:MACHINE "
    "or labgrid:ENV[:TARGET]"
)


def find_machine(address: str, coordinator: str | None = None) -> Machine:
    kind, _, rest = address.partition(":")
    head, _, tail = rest.rpartition(":")
    if address in ("local", "kvm"):
        return Machine(address, (f"--{address}",))
    if kind == "sim":
        simulator_arguments(rest, "on", [], [])
    if kind in ("sim", "serial", "exec") and rest:
        return Machine(address, (f"--{kind}={rest}",))
    if kind == "log" and rest:
        return Machine(address, log=_file(rest))
    if kind == "lab" and head:
        return select_machines(load_lab(_file(head)), [tail])[0]
    if kind == "labgrid" and rest:
        if importlib.util.find_spec("labgrid") is None:
            raise UsageError("labgrid is not installed; install pmuvet[labgrid]")
        path, role = (head, tail) if head and not Path(rest).is_file() else (rest, "main")
        bridge = [*PYTHON, "pmuvet.lab.bridge", str(_file(path)), role, *filter(None, [coordinator])]
        return Machine(address, (f"--exec={shlex.join(bridge)}",))
    raise UsageError(f"bad target {address!r}; write {_FORMS}")


def _file(name: str) -> Path:
    if not Path(name).is_file():
        raise UsageError(f"there is no file {name}")
    return Path(name).absolute()
