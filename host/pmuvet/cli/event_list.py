"""`pmuvet list events`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pmuvet.base.errors import complain, printable
from pmuvet.events.cpus import find_cpu, with_files
from pmuvet.events.model import Encoding
from pmuvet.events.names import list_events
from pmuvet.report.words.counters import counters_text

_WIDEST_COLUMN = 48


def print_events(name: str, pattern: str, tables: Sequence[Path], as_json: bool) -> None:
    cpu = with_files(find_cpu(name), tables)
    found = list(list_events(cpu, pattern))
    for note in cpu.event_notes:
        complain(note)
    rows = [_row(source, each, cpu.layout.without_levels(each.value)) for source, each in found]
    if as_json:
        print(json.dumps(rows, indent=1))
    elif not rows:
        complain(f"{cpu.name} has no event that matches {pattern!r}")
    else:
        lines = [_line(row, each) for row, (_, each) in zip(rows, found, strict=True)]
        _print_columns([("event", "code", "counters", "about"), *lines])


def _row(source: str, event: Encoding, code: int) -> dict[str, Any]:
    keys = ("general", "fixed", "alone", "precise", "pebs_counters", "counts", "errata", "description")
    return {
        "name": event.typed,
        "source": source,
        "same_as": event.name if event.alias and event.name else None,
        "code": hex(code),
        "extra": {hex(msr): hex(value) for msr, value in event.extra.items()},
        **{key: getattr(event, key) for key in keys},
    }


def _line(row: dict[str, Any], event: Encoding) -> tuple[str, str, str, str]:
    about: list[object] = [
        row["same_as"] and f"= {row['same_as']}",
        *(f"MSR {msr} = {value}" for msr, value in row["extra"].items()),
        event.counts and f"counts {event.counts}",
        event.errata and f"errata {', '.join(event.errata)}",
        event.description,
    ]
    return event.typed, row["code"], counters_text(event), "; ".join(str(each) for each in about if each)


def _print_columns(lines: list[tuple[str, str, str, str]]) -> None:
    """One line for each event however narrow the terminal, so that grep finds all of it."""
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(printable(cell).ljust(n) for cell, n in zip(line, widths, strict=True)).rstrip())
