"""Finds checksummed records in raw bytes."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from pmuvet.base.fields import format_fields, parse_fields
from pmuvet.log.capture import Capture, clean_blocks
from pmuvet.log.private import PUBLIC
from pmuvet.log.wrapped import joins

MARKER = b"#pv "
_RECORD = re.compile(rb"(#pv ([0-9a-f]{6}) ([0-9]{1,18}) ([a-z_-]++)([ -~]*?)) \*([0-9a-f]{8})")
_WHOLE_LINE = re.compile(rb"(#pv ([0-9a-f]{6}) ([0-9]{1,18}) ([a-z_-]++)([ -\"$-~]*)) \*([0-9a-f]{8})\n")
# A line may end anywhere in these, and take a space with it.
_MARKER = re.compile(rb"#\n*+p\n*+v(?:\n*+ |\n++(?=[0-9a-f]{6} ))")
_CHECKSUM = re.compile(rb"\*(?<=[ \n]\*)(?:\n*+[0-9a-f]){8}")
_HEAD = re.compile(rb"[0-9a-f]{6} [0-9]{1,18} [a-z]{1,16} [a-z]{1,16}=")
_LONGEST_RECORD = 1 << 16
"""With the stamps and line ends that were put into it. Only so much of any chatter is held."""
_LONGEST_STAMP = 200


@dataclass(slots=True)
class Record:
    line: int
    boot: str
    sequence: int
    type: str
    fields: dict[str, str]
    text: str
    """As the firmware wrote it, from the marker to the checksum, less what `private.py` withholds."""


@dataclass(frozen=True, slots=True)
class Damaged:
    """What looks like a record but fails its checksum. Nothing in it can be trusted, its numbers included."""

    line: int
    text: ClassVar[str] = "#pv damaged"
    """Stands for it in a copy of the records, and is read as damaged again. Its own bytes may be anyone's."""


def scan(capture: Capture) -> Iterator[Record | Damaged]:
    """Reads across line ends, since a record may be wrapped; its checksum decides whether a join is right."""
    scanner = _Scanner()
    for block in clean_blocks(capture):
        yield from scanner.feed(block)
    yield from scanner.finish()


class _Scanner:
    def __init__(self) -> None:
        self._text = b""
        self._start = 0
        """Where the text that is still to be read begins."""
        self._at_marker = False
        self._counted, self._line = 0, 1
        """A place in the text, and its line in the file."""

    def feed(self, block: bytes) -> Iterator[Record | Damaged]:
        self._text += block
        yield from self._whole_lines()
        for marker in _MARKER.finditer(self._text, self._start + self._at_marker):
            yield from self._read(marker.start())
            self._start, self._at_marker = marker.start(), True
        if len(self._text) - self._start > _LONGEST_RECORD:
            yield from self._read(len(self._text))
            self._start = max(self._start, len(self._text) - _LONGEST_RECORD // 2)
        self._line_of(self._start)
        cut = max(self._start - _LONGEST_STAMP, 0)
        self._text, self._start, self._counted = self._text[cut:], self._start - cut, self._counted - cut

    def _whole_lines(self) -> Iterator[Record]:
        """A short cut over sound records that have a line each."""
        text = self._text
        while (match := _WHOLE_LINE.match(text, self._start)) and _is_sound(match):
            yield _parsed(self._line_of(self._start), match)
            self._start, self._at_marker = match.end(), False

    def finish(self) -> Iterator[Record | Damaged]:
        return self._read(len(self._text))

    def _read(self, stop: int) -> Iterator[Record | Damaged]:
        if self._at_marker:
            self._at_marker = False
            yield self._record(stop)
        # Records that lost their marker: a field, and a checksum that ends a line.
        text = self._text
        for match in _CHECKSUM.finditer(text, self._start, stop):
            if text.startswith(b"\n", match.end()) and text.find(b"=", self._start, match.start()) >= 0:
                head = _HEAD.search(text, self._start, match.start())
                yield Damaged(self._line_of(head.start() if head else match.end()))
            self._start = match.end()

    def _record(self, stop: int) -> Record | Damaged:
        text, start = self._text, self._start
        line = self._line_of(start)
        match = _RECORD.match(text, start, stop)
        if match and _is_sound(match):
            self._start = match.end()
            return _parsed(line, match)
        prefix = text[max(start - _LONGEST_STAMP, 0) : start].rpartition(b"\n")[2]
        for joined, taken in joins(prefix, text[start : min(stop, start + _LONGEST_RECORD)].split(b"\n")):
            if (match := _RECORD.match(joined)) and _is_sound(match):
                self._start += taken
                return _parsed(line, match)
        own = _CHECKSUM.search(text, start, stop)
        self._start = own.end() if own else start + 1
        return Damaged(line)

    def _line_of(self, place: int) -> int:
        """The places only ever move on."""
        self._line += self._text.count(b"\n", self._counted, place)
        self._counted = place
        return self._line


def _is_sound(match: re.Match[bytes]) -> bool:
    return zlib.crc32(match[1]) == int(match[6], 16)


def _parsed(line: int, match: re.Match[bytes]) -> Record:
    boot, sequence, kind, fields = match.group(2, 3, 4, 5)
    text = match[0].decode().removesuffix("\n")
    record = Record(line, boot.decode(), int(sequence), kind.decode(), parse_fields(fields.decode()), text)
    if record.type in PUBLIC:
        _withhold(record)
    return record


def _withhold(record: Record) -> None:
    key, public = PUBLIC[record.type]
    if key in record.fields and (kept := public(record.fields[key])) != record.fields[key]:
        record.fields[key] = kept
        field = f" {format_fields({key: kept})}"
        body = re.sub(rf' {key}=(?:"[^"]*"|\S*)', lambda _: field, record.text.rpartition(" *")[0])
        record.text = f"{body} *{zlib.crc32(body.encode()):08x}"
