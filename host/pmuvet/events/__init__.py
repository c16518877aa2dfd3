"""Event strings to register values, and back (docs/events.md)."""

import functools

from pmuvet.events.constraints import constraints_of, second_register
from pmuvet.events.cpus import Cpu, find_cpu
from pmuvet.events.model import Decoding, Encoding, EventError, NoLibrary, UnknownEvent
from pmuvet.events.named import encode_named
from pmuvet.events.raw import encode_raw
from pmuvet.events.registers import NETBURST, REGISTER_BITS, SIBLING_LEVELS
from pmuvet.events.reverse import name_value, raw_name, sole_name
from pmuvet.events.tables import Found

__all__ = ["Decoding", "Encoding", "EventError", "UnknownEvent", "decode", "encode"]

_PLMS = ("u", "k", "uk", "ku")


def encode(cpu: str, text: str, plm: str = "u", strict: bool = False) -> Encoding:
    """`plm` applies only if the string names no level. `strict` refuses repeating a hard-wired modifier."""
    if plm not in _PLMS:
        raise EventError(f"unknown privilege level {plm!r}; choose from: u, k, uk")
    chip = find_cpu(cpu)
    layout = chip.layout
    value = encode_raw(layout, text.strip(), plm)
    if value is None:
        found = encode_named(chip, text.strip(), plm, strict)
        limits = constraints_of(chip, found.value, found.qualified, typed_name=True)
    else:
        known = sole_name(chip, _decode(chip, value))
        found = Found(value, known or raw_name(chip, value).qualified, None)
        limits = constraints_of(chip, value, known, typed_name=False)
    plan_value = found.value & ~layout.driver_bits
    if layout is NETBURST and not _names_threads(plan_value):
        plan_value &= ~SIBLING_LEVELS
    notes = chip.notes + found.notes
    if not found.value & layout.level_bits:
        notes += ("neither u nor k is set, so the event counts nothing",)
    if layout is NETBURST and found.qualified.startswith("replay_event"):
        notes += ("replay_event counts what MSRs 0x3f1 and 0x3f2 tag, and this value does not set them",)
    msr = second_register(found.value) if found.second is not None else None
    return Encoding(
        typed=text,
        qualified=found.qualified,
        value=found.value,
        fields=layout.split(found.value),
        plan_value=plan_value,
        general=limits.general,
        fixed=limits.fixed,
        alone=limits.alone,
        precise=limits.precise,
        counts=limits.counts,
        extra={msr: found.second} if msr and found.second is not None else {},
        notes=notes,
    )


def decode(cpu: str, value: int) -> Decoding:
    """`value` is a register's value or a plan's. NetBurst: ESCR << 32 | CCCR."""
    if not 0 <= value < 1 << REGISTER_BITS:
        raise EventError(f"{value:#x} does not fit a register of {REGISTER_BITS} bits")
    return _decode(find_cpu(cpu), value)


@functools.cache
def _decode(cpu: Cpu, value: int) -> Decoding:
    try:
        return name_value(cpu, value)
    except NoLibrary as error:
        return raw_name(cpu, value, (str(error),))


def _names_threads(value: int) -> bool:
    """Whether a NetBurst value treats the two threads differently, as only a raw form can."""
    return any(
        NETBURST.get(value, own) != NETBURST.get(value, other) for own, other in NETBURST.levels.values()
    )
