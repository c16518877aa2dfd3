"""`pmuvet encode` and `pmuvet decode`."""

import dataclasses
import json
import re
from typing import Annotated, Any

import typer

from pmuvet import events
from pmuvet.base.errors import printable
from pmuvet.cli.options import CpuOption, EventTables, JsonOption
from pmuvet.events.cpus import find_cpu
from pmuvet.events.model import Decoding, Encoding, EventError
from pmuvet.processors.registers import ESCR_SHIFT, NETBURST
from pmuvet.report.words.counters import counters_text

_HEX = re.compile(r"(?:r0x|0x|r)?([0-9a-f]+)", re.IGNORECASE)
_LABEL_WIDTH = 11
_MOST_NAMES = 4
_CODE_FIELDS = ("event_sel", "event_sel_high", "umask", "umask2", "event_select", "event_mask", "tag_value")


def encode(
    event: Annotated[
        str, typer.Argument(metavar="EVENT", help="Such as inst_retired.any_p:k, cycles:u or r01c0.")
    ],
    cpu: CpuOption,
    plm: Annotated[
        str, typer.Option(metavar="u|k|uk", help="The privilege levels, if EVENT names none.")
    ] = "u",
    strict: Annotated[
        bool, typer.Option("--strict", help="Refuse a modifier that the event already has built in.")
    ] = False,
    as_json: JsonOption = False,
    event_table: EventTables = None,
) -> None:
    """Turn an event string into a register value."""
    result = events.encode(cpu, event, plm, strict, event_table or ())
    registers = _registers(cpu, result.value)
    extra = {hex(msr): hex(value) for msr, value in result.extra.items()}
    if as_json:
        _print_json(result, registers | {"plan_value": hex(result.plan_value), "extra": extra})
        return
    _print_rows(
        [
            ("typed", result.typed),
            *([("core", result.cpu)] if result.cpu != find_cpu(cpu).name else []),
            ("qualified", result.qualified),
            *registers.items(),
            *((f"MSR {msr}", value) for msr, value in extra.items()),
            ("fields", _fields(result.fields)),
            ("counters", counters_text(result)),
            *((label, text) for label, text in _details(result).items() if text),
        ],
        result.notes,
    )


def decode(
    value: Annotated[
        str, typer.Argument(metavar="HEX", help="NetBurst: ESCR, ESCR:CCCR or both in 64 bits.")
    ],
    cpu: CpuOption,
    cccr: Annotated[str | None, typer.Argument(metavar="[CCCR]", help="NetBurst's second register.")] = None,
    as_json: JsonOption = False,
    second: Annotated[
        str | None, typer.Option(metavar="HEX", help="The value of the event's second MSR.")
    ] = None,
    event_table: EventTables = None,
) -> None:
    """Turn a register value into the shortest event string."""
    number = _read_value(cpu, [*value.split(":"), *([] if cccr is None else [cccr])])
    result = events.decode(cpu, number, None if second is None else _hex(second), event_table or ())
    registers = _registers(cpu, number)
    if as_json:
        _print_json(result, registers | {"unnamed": hex(result.unnamed)})
        return
    _print_rows(
        [
            ("event", result.shortest),
            *([("unnamed", hex(result.unnamed))] if result.unnamed else []),
            *([("listed as", _some(result.listed))] if result.listed else []),
            ("qualified", result.qualified),
            *registers.items(),
            ("fields", _fields(result.fields)),
        ],
        result.notes,
    )


def _details(result: Encoding) -> dict[str, str | None]:
    sampling = [f"period {result.period}"] if result.period else []
    sampling += [f"precision {result.precision}"] if result.precision else []
    return {
        "counts": result.counts,
        "sampling": ", ".join(sampling),
        "errata": ", ".join(result.errata),
        "about": result.description,
    }


def _some(names: tuple[str, ...]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def _hex(word: str) -> int:
    if not (match := _HEX.fullmatch(word.strip())):
        raise EventError(f"{word!r} is not a hexadecimal number")
    return int(match[1], 16)


def _read_value(cpu: str, words: list[str]) -> int:
    numbers = list(map(_hex, words))
    if find_cpu(cpu).layout is not NETBURST:
        if len(numbers) > 1:
            raise EventError(f"{cpu} has one event register; only NetBurst takes ESCR and CCCR")
        return numbers[0]
    if len(numbers) == 1 and numbers[0] >> ESCR_SHIFT:
        return numbers[0]
    if len(numbers) != 2 or any(number >> ESCR_SHIFT for number in numbers):
        raise EventError("NetBurst needs an ESCR and a CCCR of 32 bits each, as in 0x4000205 0x39000")
    return numbers[0] << ESCR_SHIFT | numbers[1]


def _registers(cpu: str, value: int) -> dict[str, str]:
    if find_cpu(cpu).layout is not NETBURST:
        return {"value": hex(value)}
    escr, cccr = divmod(value, 1 << ESCR_SHIFT)
    return {"value": hex(value), "escr": hex(escr), "cccr": hex(cccr)}


def _fields(fields: dict[str, int]) -> str:
    return " ".join(
        f"{name}={hex(value) if name in _CODE_FIELDS else value}" for name, value in fields.items()
    )


def _print_json(result: Encoding | Decoding, in_hex: dict[str, Any]) -> None:
    print(json.dumps(dataclasses.asdict(result) | in_hex, indent=1))


def _print_rows(rows: list[tuple[str, str]], notes: tuple[str, ...]) -> None:
    for label, text in [*rows, *(("note", note) for note in notes)]:
        print(printable(label.ljust(_LABEL_WIDTH) + text))
