"""Finds checksummed records in raw bytes."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from pmuvet.fields import parse_fields

_MARKER = b"#pv "
_RECORD = re.compile(rb"(#pv ([0-9a-f]{6}) ([0-9]{1,18}) ([a-z_-]+)([ -~]*?)) \*([0-9a-f]{8})")
_CHECKSUM_AT_END = re.compile(rb"=.* \*[0-9a-f]{8}$")
# An editor counts a CR as a line's end only where no LF follows.
_LINE_END = re.compile(rb"\r*\n|\r")


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    boot: str
    sequence: int
    type: str
    fields: dict[str, str]


@dataclass(frozen=True, slots=True)
class Damaged:
    """What looks like a record but fails its checksum. Nothing in it can be trusted, its numbers included."""

    line: int


def scan(capture: bytes) -> Iterator[Record | Damaged]:
    for number, line in enumerate(_LINE_END.split(capture), 1):
        chatter, *pieces = line.split(_MARKER)
        if not pieces and _CHECKSUM_AT_END.search(chatter[-80:]):
            yield Damaged(number)
        for piece in pieces:
            yield _parse(number, _MARKER + piece)


def _parse(line: int, text: bytes) -> Record | Damaged:
    match = _RECORD.match(text)
    if match is None or zlib.crc32(match[1]) != int(match[6], 16):
        return Damaged(line)
    boot, sequence, kind, fields = (part.decode("ascii") for part in match.group(2, 3, 4, 5))
    return Record(line, boot, int(sequence), kind, parse_fields(fields))
