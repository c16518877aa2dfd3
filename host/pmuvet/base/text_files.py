"""Reads a user's text file, and finds the lines of TOML keys, which tomllib does not keep."""

import io
import json
import re
from collections import Counter
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.limits import TEXT_BYTES, read_at_most

Address = tuple[str | int, ...]
"""The keys that lead to a value, with the number of each `[[table]]` from 1."""

_PART = r"""[\w-]+|"[^"]*"|'[^']*'"""
_DOTTED = rf"\s*(?:{_PART})(?:\s*\.\s*(?:{_PART}))*\s*"
_HEADER = re.compile(rf"\s*\[(\[?)({_DOTTED})\]\]?\s*(?:#.*)?")
_KEY = re.compile(rf"({_DOTTED})=")
_LONG_QUOTE = re.compile("'''|\"\"\"")


def read_text(path: Path, errors: str = "strict") -> str:
    """Takes UTF-8 and UTF-16, and gives lines that end in LF."""
    try:
        data = read_at_most(path, TEXT_BYTES)
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from error


def locate_keys(text: str) -> dict[Address, int]:
    """The line of each header and key. A long string's is the line on which its text starts."""
    lines: dict[Address, int] = {}
    seen: Counter[Address] = Counter()
    section: Address = ()
    quoted = False
    for number, line in enumerate(text.split("\n"), 1):
        address: Address = ()
        if not quoted and (header := _HEADER.fullmatch(line)):
            section = _split(header[2])
            if ("trials", 1) in lines and section[0] == "trials" and section[1:]:
                section = ("trials", seen["trials",], *section[1:])
            if header[1]:
                seen[section] += 1
                section += (seen[section],)
            address = section
        elif not quoted and (key := _KEY.match(line)):
            address = section + _split(key[1])
        quoted ^= len(_LONG_QUOTE.findall(line)) % 2 == 1
        starts_below = quoted and line.endswith(("'''", '"""'))
        for length in range(1, len(address) + 1):
            lines.setdefault(address[:length], number + starts_below)
    return lines


def _split(dotted: str) -> Address:
    return tuple(part.strip("\"'") for part in re.findall(_PART, dotted))
