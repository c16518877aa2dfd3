"""The simulator's catalogue, and the QEMU arguments for a simulated processor."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pmuvet.errors import UsageError, unknown
from pmuvet.fields import parse_number
from pmuvet.targets.qemu import escape
from pmuvet.tools import built_file

NO_PMU = "no-pmu"


@dataclass(frozen=True)
class Erratum:
    id: str
    aliases: list[str]
    assumption: str


@dataclass(frozen=True)
class Cpu:
    name: str
    description: str
    qemu_cpu: str
    smp: dict[str, str]
    errata: list[Erratum]


@dataclass(frozen=True)
class Fault:
    name: str
    min: int
    max: int
    description: str


@dataclass(frozen=True)
class Catalogue:
    cpus: list[Cpu]
    faults: list[Fault]


_PLAIN_QEMU = Cpu(NO_PMU, "Plain QEMU, which has no PMU", "Broadwell", {"on": "2,threads=2", "off": "1"}, [])


def load_catalogue() -> Catalogue:
    data = json.loads(built_file("pmusim.json").read_bytes())
    cpus = [
        Cpu(
            cpu["name"],
            cpu["description"],
            cpu["qemu_cpu"],
            cpu["smp"],
            [Erratum(erratum["id"], erratum["aliases"], erratum["assumption"]) for erratum in cpu["errata"]],
        )
        for cpu in data["cpus"]
    ]
    faults = [
        Fault(fault["name"], fault["min"], fault["max"], fault["description"]) for fault in data["faults"]
    ]
    return Catalogue([*cpus, _PLAIN_QEMU], faults)


def simulator_arguments(
    name: str, smt: str, without: Sequence[str], inject: Sequence[str], settings: Sequence[str] = ()
) -> list[str]:
    """`settings` are further arguments of the plugin."""
    catalogue = load_catalogue()
    cpus = {cpu.name: cpu for cpu in catalogue.cpus}
    cpu = cpus.get(name.lower())
    if cpu is None:
        raise unknown("CPU", name, cpus)
    if smt not in cpu.smp:
        raise unknown("SMT setting", smt, cpu.smp)
    arguments = ["-accel", "tcg,thread=single", "-cpu", cpu.qemu_cpu, "-smp", cpu.smp[smt]]
    if cpu is _PLAIN_QEMU:
        if without or inject:
            raise UsageError(f"{NO_PMU} has no PMU to mend or break; leave out --without and --inject")
        return arguments

    options = [escape(built_file("pmusim.so")), f"cpu={cpu.name}", f"smt={smt}", *settings]
    options += [f"without={_erratum(cpu, text)}" for text in without]
    options += [f"inject={_injection(catalogue.faults, text)}" for text in inject]
    return [*arguments, "-plugin", "file=" + ",".join(options)]


def _erratum(cpu: Cpu, text: str) -> str:
    ids = {name.lower(): erratum.id for erratum in cpu.errata for name in (erratum.id, *erratum.aliases)}
    ids["all"] = "all"
    if text.lower() not in ids:
        raise unknown(f"{cpu.name} erratum", text, dict.fromkeys(ids.values()))
    return ids[text.lower()]


def _injection(faults: Sequence[Fault], text: str) -> str:
    name, _, number = text.partition("=")
    fault = next((fault for fault in faults if fault.name == name), None)
    if fault is None:
        raise unknown("fault", name, (fault.name for fault in faults))
    mistake = UsageError(f"bad fault {text!r}; write {name}=N, with N from {fault.min} to {fault.max}")
    try:
        value = parse_number(number)
    except ValueError:
        raise mistake from None
    if not fault.min <= value <= fault.max:
        raise mistake
    return f"{name}:{value}"
