"""Removes what terminals and console servers add to a capture."""

import re
from collections.abc import Iterable, Iterator

from pmuvet.base.limits import CHUNK_BYTES

CAPTURE = "serial.log"
"""Its name in a run's folder."""
NOT_STARTED = "not-started"
"""The subfolder for a run that has nothing to put in the place of an earlier one."""
MACHINE_OUTPUT = "output.txt"
"""In the folder of each of a lab's machines: what its runs printed."""
RECORDS = "records.zip"
"""In the folder of a report on logs from elsewhere: their records."""

Capture = bytes | Iterable[bytes]
"""Whole, or in chunks."""

_PADDING = b"\0\x11\x13"
"""NUL, XON and XOFF."""

# An editor counts a CR as a line's end only where no LF follows.
_CRS_AND_LF = re.compile(rb"(?<!\r)\r++\n")
_ESCAPE = re.compile(
    rb"""\x1b (?: \[ [0-?]*+ (?!\#pv) [ -/]*+ [@-~]          # CSI
               | [\]PX^_k] [^\x07\x1b\#]*+ (?:\x07|\x1b\\)   # a string, such as a window's title
               | (?!\#pv|\[) [ -/]*+ [0-~] )""",
    re.VERBOSE,
)
_UNFINISHED_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]{0,32}|[()])?$")
_STAMP = re.compile(
    rb"""^(?: \[ \w{3}\ \w{3}\ [ \d]?\d\ \d\d:\d\d:\d\d\ \d{4} \]             # conserver
            | \[ (?:\d{4}-\d\d-\d\d[ T])? \d\d:\d\d:\d\d (?:\.\d+)? \]\ ?     # minicom
            | \w{3}\ \d\d\ \d\d:\d\d:\d\d\  )                                 # ts""",
    re.VERBOSE,
)
_MARK = re.compile(
    rb"""(?: \[--\ [^\[\]]{1,120}\ --\ [\w :]{8,40}\]                         # conserver
           | --\ \d{1,4}:.{0,80}?\ --\ time-stamp\ --\ [\w/ :]{8,40}\ -- )$   # screen""",
    re.VERBOSE,
)
_DECORATED = re.compile(rb"\x1b|\[|--\ \d|:\d\d:")
"""A line without any of these holds no escape, stamp or mark."""


def clean_blocks(capture: Capture) -> Iterator[bytes]:
    """Gives what the machine sent of the file, many lines at a time, each ending in LF."""
    held = b""
    for block in _whole_lines(capture):
        if not (held or _DECORATED.search(block)):
            yield block
            continue
        lines = block.splitlines()
        for index, raw in enumerate(lines):
            if held or _DECORATED.search(raw):
                line = _ESCAPE.sub(b"", held + _undecorated(raw))
                # A mark can fall in the middle of an escape sequence.
                unfinished = _UNFINISHED_ESCAPE.search(line)
                held = unfinished[0] if unfinished else b""
                lines[index] = _undecorated(line.removesuffix(held))
        yield b"\n".join([*lines, b""])


def _whole_lines(capture: Capture) -> Iterator[bytes]:
    rest = b""
    for part in [capture] if isinstance(capture, bytes | bytearray) else capture:
        for start in range(0, len(part), CHUNK_BYTES):
            text = rest + part[start : start + CHUNK_BYTES].translate(None, _PADDING)
            # The last CRs may belong to an LF that is still to come.
            settled = max(len(text.rstrip(b"\r")), len(text) - CHUNK_BYTES)
            cut = max(text.rfind(ending, 0, settled) for ending in (b"\n", b"\r")) + 1
            rest = text[cut:]
            yield _with_lf(text[:cut])
    if rest:
        yield _with_lf(rest if rest.endswith(b"\r") else rest + b"\n")


def _with_lf(text: bytes) -> bytes:
    return (_CRS_AND_LF.sub(b"\n", text) if b"\r\r" in text else text.replace(b"\r\n", b"\n")).replace(
        b"\r", b"\n"
    )


def _undecorated(line: bytes) -> bytes:
    return _MARK.sub(b"", _STAMP.sub(b"", line))
