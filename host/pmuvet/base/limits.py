"""The most that pmuvet reads (docs/limits.md). Each is far above real use."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pmuvet.base.errors import UsageError

MIB = 1 << 20
LOG_BYTES = 512 * MIB
LOG_LINE_BYTES = 16 * MIB
TEXT_BYTES = 16 * MIB
"""An experiment, a kernel's source, a lab file, a CPUID dump or a file of events."""
NESTING = 32
CHUNK_BYTES = 1 << 18


def read_at_most(path: Path, most: int, file: IO[bytes] | None = None) -> bytes:
    """`file` is the path's content, if that has to be unpacked."""
    return b"".join(read_chunks(path, most, file))


def read_chunks(path: Path, most: int, file: IO[bytes] | None = None) -> Iterator[bytes]:
    """A single read of `most` bytes would reserve that much memory, however short the file."""
    with file or path.open("rb") as opened:
        size = 0
        while max(size, path.stat().st_size) <= most:
            if not (chunk := opened.read(CHUNK_BYTES)):
                return
            size += len(chunk)
            if size <= most:
                yield chunk
    raise too_large(path, most)


def too_large(path: Path, most: int) -> UsageError:
    return UsageError(f"{path} is too large; the limit is {most // MIB} MiB")
