"""The most that pmuvet reads (docs/speed.md). Each is far above real use."""

from pathlib import Path
from typing import IO

from pmuvet.errors import UsageError

MIB = 1 << 20
LOG_BYTES = 512 * MIB
LOG_LINE_BYTES = 16 * MIB
TEXT_BYTES = 16 * MIB
"""An experiment, a kernel's source, a lab file or a CPUID dump."""
NESTING = 32


def read_at_most(path: Path, most: int, file: IO[bytes] | None = None) -> bytes:
    """`file` is the path's content, if that has to be unpacked."""
    with file or path.open("rb") as opened:
        if path.stat().st_size <= most and len(data := opened.read(most + 1)) <= most:
            return data
    raise UsageError(f"{path} is too large; the limit is {most // MIB} MiB")
