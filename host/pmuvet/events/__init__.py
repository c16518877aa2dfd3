"""Event strings to register values, and back (docs/events.md)."""

from collections.abc import Sequence
from pathlib import Path

from pmuvet.events.cpus import core_named, find_cpu, with_files
from pmuvet.events.decoder import decode_on
from pmuvet.events.encoder import encode_on
from pmuvet.events.model import Decoding, Encoding, EventError
from pmuvet.events.syntax import parse, split_list
from pmuvet.processors.registers import REGISTER_BITS


def encode(
    cpu: str, text: str, plm: str = "u", strict: bool = False, tables: Sequence[Path] = ()
) -> Encoding:
    """`plm` applies only if the string names no level. `strict` refuses repeating a hard-wired modifier.

    `tables` are JSON files of further events.
    """
    chip = find_cpu(cpu)
    event, *others = (each for group in split_list(text) for each in group)
    if others:
        raise EventError(f"{text!r} has {len(others) + 1} events; give one at a time")
    return encode_on(with_files(core_named(chip, parse(event).pmu), tables), event, plm, strict)


def decode(cpu: str, value: int, second: int | None = None, tables: Sequence[Path] = ()) -> Decoding:
    """`value` is a register's value or a plan's. NetBurst: ESCR << 32 | CCCR. `second` is a second MSR's."""
    for number in value, second or 0:
        if not 0 <= number < 1 << REGISTER_BITS:
            raise EventError(f"{number:#x} does not fit a register of {REGISTER_BITS} bits")
    return decode_on(with_files(find_cpu(cpu), tables), value, second)
