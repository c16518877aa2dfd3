"""The simulator's catalogue, and the QEMU arguments for a simulated processor."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.fields import parse_number
from pmuvet.base.tools import built_file
from pmuvet.targets.qemu import escape

NO_PMU = "no-pmu"
MOST_PROCESSORS = 254
"""QEMU 7.2 emulates no x2APIC, and the APIC ID 255 means every processor."""


@dataclass(frozen=True)
class Erratum:
    id: str
    aliases: list[str]
    assumption: str


@dataclass(frozen=True)
class SimulatedCpu:
    name: str
    description: str
    qemu_cpu: str
    smp: dict[str, str]
    errata: list[Erratum]
    kinds: int = 1
    """Of core."""
    threads: int = 2
    """Of a core of the first kind. The others have one."""


@dataclass(frozen=True)
class InjectableFault:
    name: str
    min: int
    max: int
    description: str


@dataclass(frozen=True)
class Catalogue:
    cpus: list[SimulatedCpu]
    faults: list[InjectableFault]


_PLAIN_QEMU = SimulatedCpu(
    NO_PMU, "Plain QEMU, which has no PMU", "Broadwell", {"on": "2,threads=2", "off": "1"}, []
)


def load_catalogue() -> Catalogue:
    data = json.loads(built_file("pmusim.json").read_bytes())
    cpus = [
        SimulatedCpu(
            cpu["name"],
            cpu["description"],
            cpu["qemu_cpu"],
            cpu["smp"],
            [Erratum(erratum["id"], erratum["aliases"], erratum["assumption"]) for erratum in cpu["errata"]],
            cpu["kinds"],
            cpu["threads"],
        )
        for cpu in data["cpus"]
    ]
    faults = [
        InjectableFault(fault["name"], fault["min"], fault["max"], fault["description"])
        for fault in data["faults"]
    ]
    return Catalogue([*cpus, _PLAIN_QEMU], faults)


def find_cpu(name: str) -> SimulatedCpu:
    cpus = {cpu.name: cpu for cpu in load_catalogue().cpus}
    if name.lower() not in cpus:
        raise unknown("CPU", name, cpus)
    return cpus[name.lower()]


def with_svm() -> list[str]:
    return [cpu.name for cpu in load_catalogue().cpus if "svm=on" in cpu.qemu_cpu.split(",")]


def simulator_arguments(
    name: str,
    smt: str,
    without: Sequence[str],
    inject: Sequence[str],
    settings: Sequence[str] = (),
    cores: int | None = None,
) -> list[str]:
    """`settings` are further arguments of the plugin."""
    catalogue = load_catalogue()
    cpu = find_cpu(name)
    if smt not in cpu.smp:
        raise unknown("SMT setting", smt, cpu.smp)
    smp = cpu.smp[smt]
    if cores is not None:
        smp, shape = _machine_of(cpu, smt, cores)
        settings = [*settings, *shape]
    arguments = ["-accel", "tcg,thread=single", "-cpu", cpu.qemu_cpu, "-smp", smp]
    if cpu is _PLAIN_QEMU:
        if without or inject:
            raise UsageError(f"{NO_PMU} has no PMU; leave out --without and --inject")
        return arguments

    options = [escape(built_file("pmusim.so")), f"cpu={cpu.name}", f"smt={smt}", *settings]
    options += [f"without={_erratum(cpu, text)}" for text in without]
    faults = [_injection(catalogue.faults, text) for text in inject]
    last_core = (cores or count_cores(name, smt)) - 1
    if dict(faults).get("only-core", 0) > last_core:
        raise UsageError(f"only-core names a core after the last, which is {last_core}; see --sim-cores")
    options += [f"inject={fault}:{value}" for fault, value in faults]
    return [*arguments, "-plugin", "file=" + ",".join(options)]


def count_cores(name: str, smt: str) -> int:
    """Of the machine that is simulated when no number of cores is given."""
    cpu = find_cpu(name)
    processors = int(cpu.smp[smt].partition(",")[0])
    return processors - (smt == "on" and cpu.threads > 1)


def _machine_of(cpu: SimulatedCpu, smt: str, cores: int) -> tuple[str, list[str]]:
    """QEMU's -smp, and what the plugin must know beside it. Half of a hybrid chip's cores are big."""
    threads = cpu.threads if smt == "on" else 1
    paired = 0 if threads == 1 else cores if cpu.kinds == 1 else (cores + 1) // 2
    processors = cores + paired
    if cores < 1 or processors > MOST_PROCESSORS:
        raise UsageError(
            f"bad number of cores {cores}; give 1 or more, with at most {MOST_PROCESSORS} processors in all"
        )
    slots = -(-processors // threads)
    smp = f"{processors},maxcpus={slots * threads},sockets=1,cores={slots},threads={threads}"
    return smp, [f"big-cores={paired}"] if 0 < paired < cores else []


def _erratum(cpu: SimulatedCpu, text: str) -> str:
    ids = {name.lower(): erratum.id for erratum in cpu.errata for name in (erratum.id, *erratum.aliases)}
    ids["all"] = "all"
    if text.lower() not in ids:
        raise unknown(f"{cpu.name} erratum", text, dict.fromkeys(ids.values()))
    return ids[text.lower()]


def _injection(faults: Sequence[InjectableFault], text: str) -> tuple[str, int]:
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
    return name, value
