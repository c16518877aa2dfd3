"""The log of a check that needs no machine. It has the records that a runner would only have copied."""

import zlib
from collections.abc import Iterator, Mapping, Sequence

from pmuvet.base.fields import format_fields, parse_fields
from pmuvet.processors.catalogue import Processor

PAPER = "paper"
"""Its `runner`."""


def paper_log(plans: Mapping[Processor, Sequence[str]]) -> bytes:
    """Takes the lines of one check for each kind of core."""
    bodies = list(_records(plans))
    boot = f"{zlib.crc32(''.join(bodies).encode()):08x}"[:6]
    lines = (f"#pv {boot} {number} {body}" for number, body in enumerate(bodies))
    return "".join(f"{line} *{zlib.crc32(line.encode()):08x}\n" for line in lines).encode()


def _records(plans: Mapping[Processor, Sequence[str]]) -> Iterator[str]:
    first = next(iter(plans))
    yield f"begin format=1 runner={PAPER}"
    yield f"machine {format_fields({'vendor': first.vendor, 'brand': first.label})}"
    for processor, (head, *lines) in plans.items():
        core = {"name": processor.name, "driver": processor.driver, "label": processor.label}
        yield f"core {format_fields(core)}"
        yield head
        yield from (line for line in lines if line.startswith("about "))
        scans = (line.removeprefix("scan ") for line in lines if line.startswith("scan "))
        yield from (f"scan b=1 s={number} of=0 {fields}" for number, fields in enumerate(scans, 1))
        yield f"done id={parse_fields(head)['id']}"
    yield "end status=complete"
