"""Removes what terminals and console servers add to a capture."""

import re
from collections.abc import Iterator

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


def clean_lines(capture: bytes) -> Iterator[bytes]:
    """Gives what the machine sent of each line of the file, without the line's end."""
    held = b""
    for raw in _CRS_AND_LF.sub(b"\n", capture.translate(None, _PADDING)).splitlines():
        line = _ESCAPE.sub(b"", held + _undecorated(raw))
        # A mark can fall in the middle of an escape sequence.
        unfinished = _UNFINISHED_ESCAPE.search(line)
        held = unfinished[0] if unfinished else b""
        yield _undecorated(line.removesuffix(held))


def _undecorated(line: bytes) -> bytes:
    return _MARK.sub(b"", _STAMP.sub(b"", line))
