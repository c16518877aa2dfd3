"""Unpacks a log. Its first bytes say how it is packed, whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from pmuvet.base.errors import UsageError

_READERS: dict[str, Callable[[IO[bytes]], Any]] = {"gzip": gzip.open, "xz": lzma.open, "bzip2": bz2.open}
_SIGNATURES = {
    "gzip": rb"\x1f\x8b\x08",
    "xz": rb"\xfd7zXZ\0",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "rar": rb"Rar!\x1a\x07",
    "lz4": rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18",
    "lzip": rb"LZIP\x01",
    "lzma": rb"\x5d\0\0..\xff{8}",
    "lzop": rb"\x89LZO\0",
    "compress": rb"\x1f\x9d[\x89-\x90]",
    "cab": rb"MSCF\0\0\0\0",
    "tar": rb".{257}ustar",
    "cpio": rb"07070[127][0-9A-Fa-f]{16}|\xc7\x71",
    "PDF": rb"%PDF-",
    "PNG": rb"\x89PNG\r\n",
    "JPEG": rb"\xff\xd8\xff[\xdb-\xef]",
}
_HEAD_BYTES = 512
_MOST_LAYERS = 3
VERBATIM = ("tar", "cpio")
"""These hold their files as they are, so a reader that skips chatter finds the records."""


def format_of(file: io.BufferedReader) -> str | None:
    """Uses up none of the file, which may be a pipe."""
    head = file.peek(_HEAD_BYTES)
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def unpacked(name: str, file: Any) -> io.BufferedReader:
    reader: io.BufferedReader = io.BufferedReader(file)
    for _ in range(_MOST_LAYERS):
        if unpack := _READERS.get(format_of(reader) or ""):
            reader = io.BufferedReader(unpack(reader))
    if (kind := format_of(reader)) and kind not in VERBATIM:
        raise unread_format(name, kind)
    return reader


def unread_format(name: str, kind: str) -> UsageError:
    return UsageError(f"{name} is in {kind} format; take the log out of it, and give that")


def open_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """With its other methods, zipfile does not bound how much one read unpacks."""
    if member.flag_bits & 1:
        raise UsageError(f"{name} is encrypted; unzip it first")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UsageError(f"{name} is zipped with another method than deflate; unzip it first")
    return archive.open(member)


def own_comment(archive: zipfile.ZipFile) -> bytes:
    """Marks a zip file that pmuvet wrote. It no longer fits once a member is added or changed."""
    members = "".join(f"{each.filename} {each.CRC}\n" for each in archive.infolist())
    return f"pmuvet {zlib.crc32(members.encode()):08x}".encode()


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Names the file whose packing is damaged."""
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip and bz2 report damage as one with no number.
            raise
        raise UsageError(f"{name} cannot be unpacked: {error}") from error
