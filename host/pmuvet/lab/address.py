"""Reads the value of `--pmuvet-target`."""

import importlib.util
import shlex
from pathlib import Path
from typing import Any

from pmuvet.base.errors import UsageError
from pmuvet.lab.labfile import load_lab, select_machines
from pmuvet.lab.machine_command import PYTHON, Machine
from pmuvet.lab.pytest_options import ADDRESSES
from pmuvet.targets.options import OPTIONS, TARGETS, RunOptions


def find_machine(address: str, coordinator: str | None = None) -> Machine:
    kind, _, rest = address.partition(":")
    head, _, tail = rest.rpartition(":")
    if kind in TARGETS and (address == kind if OPTIONS[kind].kind is bool else rest):
        target: dict[str, Any] = {kind: rest or True}
        return Machine(address, RunOptions(**target))
    if kind == "log" and rest:
        return Machine(address, log=_file(rest))
    if kind == "lab" and head:
        return select_machines(load_lab(_file(head)), [tail])[0]
    if kind == "labgrid" and rest:
        if importlib.util.find_spec("labgrid") is None:
            raise UsageError("labgrid is not installed; install pmuvet[labgrid]")
        path, role = (head, tail) if head and not Path(rest).is_file() else (rest, "main")
        bridge = [*PYTHON, "pmuvet.lab.bridge", str(_file(path)), role, *filter(None, [coordinator])]
        return Machine(address, RunOptions(exec=shlex.join(bridge)))
    raise UsageError(f"bad target {address!r}; write {ADDRESSES}")


def _file(name: str) -> Path:
    if not Path(name).is_file():
        raise UsageError(f"there is no file {name}")
    return Path(name).absolute()
