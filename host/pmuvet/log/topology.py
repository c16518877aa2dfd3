"""Reads which processors a machine has, and which of them a record speaks for."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from pmuvet.base.fields import format_numbers, parse_number, parse_numbers
from pmuvet.log.model import Boot, Core, Cpu, Fields, Problem

_WIDEST_ID = 32


def add_processors(boot: Boot, fields: Fields) -> None:
    """Takes a `processors` record. Raises KeyError or ValueError."""
    thread_bits, package_bits = (parse_number(fields[key]) for key in ("thread_bits", "package_bits"))
    if not 0 <= thread_bits <= _WIDEST_ID >= package_bits >= 0:
        raise ValueError("an APIC ID has 32 bits")
    kind, reason = (fields["type"], fields["native"]), fields.get("reason", "")
    ids, os_numbers = parse_numbers(fields["apic"]), parse_numbers(fields.get("os_cpus", ""))
    # Until `number_cores`, a core goes by its first APIC ID.
    boot.cpus += [
        Cpu(apic_id, kind, apic_id >> package_bits, apic_id >> thread_bits << thread_bits, number, reason)
        for apic_id, number in zip_longest(ids, os_numbers[: len(ids)])
    ]


def number_cores(boot: Boot) -> None:
    """For when every `processors` record has been read."""
    cores, sockets = (
        {value: number for number, value in enumerate(sorted(values))}
        for values in ({cpu.core for cpu in boot.cpus}, {cpu.socket for cpu in boot.cpus})
    )
    boot.cpus = sorted(cpu._replace(core=cores[cpu.core], socket=sockets[cpu.socket]) for cpu in boot.cpus)
    boot.problems += _unusable(boot.cpus)


def _unusable(cpus: Sequence[Cpu]) -> Iterator[Problem]:
    """Where no core of a kind has a PMU, its `core` record says so."""
    usable = {cpu.kind for cpu in cpus if not cpu.obstacle}
    lacking = [cpu for cpu in cpus if cpu.obstacle and cpu.kind in usable]
    for reason in dict.fromkeys(cpu.obstacle for cpu in lacking):
        ids = format_numbers(cpu.apic_id for cpu in lacking if cpu.obstacle == reason)
        yield Problem(None, f"there is no usable PMU on the processors with APIC IDs {ids}: {reason}")


def sharers(boot: Boot, core: Core, listed: str) -> tuple[int, ...]:
    """The processors that a trial's `cpus` names."""
    if listed == "all":
        return tuple(sorted(cpu.apic_id for cpu in boot.cpus if cpu.kind == core.kind))
    return tuple(parse_numbers(listed))


def each_processor(fields: Fields) -> list[Fields]:
    """A `microcode` record for each of the processors that share this one."""
    if "cpus" not in fields:
        return [fields]
    rest = {key: value for key, value in fields.items() if key != "cpus"}
    return [{"cpu": str(apic_id)} | rest for apic_id in parse_numbers(fields["cpus"])]


def name_cpus(boot: Boot, apic_ids: Sequence[int]) -> str:
    """Such as `processors 22,23 (core 11)`. Their numbers are APIC IDs."""
    ids = set(apic_ids)
    if len(ids) > 1 and str(len(ids)) == boot.machine.get("cpus"):
        return "both processors" if len(ids) == 2 else f"all {len(ids)} processors"
    own = [cpu for cpu in boot.cpus if cpu.apic_id in ids]
    places = [_named("core", {cpu.core for cpu in own})]
    if len({cpu.socket for cpu in boot.cpus}) > 1:
        places.append(_named("socket", {cpu.socket for cpu in own}))
    if any(cpu.os_number is not None for cpu in own):
        places.append("Linux's " + _named("CPU", {cpu.os_number or 0 for cpu in own}))
    return _named("processor", ids) + (f" ({', '.join(places)})" if own else "")


def _named(noun: str, numbers: set[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} {format_numbers(sorted(numbers))}"
