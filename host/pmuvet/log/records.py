"""Finds checksummed records in raw bytes."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from pmuvet.fields import parse_fields
from pmuvet.log.capture import clean_lines

MARKER = b"#pv "
_RECORD = re.compile(rb"(#pv ([0-9a-f]{6}) ([0-9]{1,18}) ([a-z_-]++)([ -~]*?)) \*([0-9a-f]{8})")
_CHECKSUM = re.compile(rb" \*[0-9a-f]{8}")
_HEAD = re.compile(rb"[0-9a-f]{6} [0-9]{1,18} [a-z]{1,16} [a-z]{1,16}=")


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    boot: str
    sequence: int
    type: str
    fields: dict[str, str]
    text: str
    """As the firmware wrote it, from the marker to the checksum."""


@dataclass(frozen=True, slots=True)
class Damaged:
    """What looks like a record but fails its checksum. Nothing in it can be trusted, its numbers included."""

    line: int


def scan(capture: bytes) -> Iterator[Record | Damaged]:
    """Reads across line ends, since a record may be wrapped; its checksum decides whether a join is right."""
    lines = list(clean_lines(capture))
    ends = list(accumulate(map(len, lines)))
    text = b"".join(lines)
    markers = [match.start() for match in re.finditer(MARKER, text)]
    yield from _headless(text, ends, 0, markers[0] if markers else len(text))
    for start, stop in pairwise([*markers, len(text)]):
        line = bisect_right(ends, start) + 1
        match = _RECORD.match(text, start, stop)
        if match and zlib.crc32(match[1]) == int(match[6], 16):
            boot, sequence, kind, fields = (part.decode("ascii") for part in match.group(2, 3, 4, 5))
            yield Record(line, boot, int(sequence), kind, parse_fields(fields), match[0].decode())
        else:
            yield Damaged(line)
        if own := _CHECKSUM.search(text, start, stop):
            yield from _headless(text, ends, own.end(), stop)


def _headless(text: bytes, ends: list[int], start: int, stop: int) -> Iterator[Damaged]:
    """Records that lost their marker: a field, and a checksum that ends a line."""
    for match in _CHECKSUM.finditer(text, start, stop):
        index = bisect_right(ends, match.end() - 1)
        if ends[index] == match.end() and text.find(b"=", start, match.start()) >= 0:
            head = _HEAD.search(text, start, match.start())
            yield Damaged((bisect_right(ends, head.start()) if head else index) + 1)
        start = match.end()
