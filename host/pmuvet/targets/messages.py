"""The messages of docs/formats.md."""

import re
import string
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pmuvet.base.fields import parse_fields

_MESSAGE = re.compile(rb"(#pvl ([a-z]+)([^#;]*)) ;([0-9a-f]{8})")
_SPELLING = {ord(char): char for char in string.ascii_letters + string.digits + "=,.:_-"} | {ord(" "): "+"}


@dataclass(frozen=True)
class Message:
    word: str
    fields: dict[str, str]


def format_message(word: str, fields: Mapping[str, object]) -> bytes:
    text = " ".join(["#pvl", word, *(f"{key}={value}" for key, value in fields.items() if value != "")])
    return f"{text} ;{zlib.crc32(text.encode()):08x}\r".encode()


def spell(data: bytes) -> str:
    return "".join(_SPELLING.get(byte) or f"%{byte:02X}" for byte in data)


def find_messages(line: bytes) -> Iterator[Message]:
    for match in _MESSAGE.finditer(line):
        if zlib.crc32(match[1]) == int(match[4], 16):
            yield Message(match[2].decode(), parse_fields(match[3].decode(errors="replace")))
