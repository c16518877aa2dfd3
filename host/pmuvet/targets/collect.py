"""Saves a target's output as it arrives, and knows when to stop waiting."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from pmuvet.log.records import Record, scan
from pmuvet.targets.link import Link, LinkClosed

_LONGEST_LINE = 1 << 16


@dataclass(frozen=True)
class Patience:
    """Seconds to wait for a record. Other output does not count, so mere chatter times out."""

    first: float = 180
    next: float = 120


def collect(
    link: Link, capture: BinaryIO, follow: Callable[[Record], None], patience: Patience
) -> str | None:
    """Returns None after the end record, or else why the collection stopped."""
    deadline = time.monotonic() + patience.first
    started = False
    pending = b""
    try:
        while (remaining := deadline - time.monotonic()) > 0:
            data = link.read(remaining)
            capture.write(data)
            capture.flush()
            pending += data
            cut = max(pending.rfind(b"\n"), pending.rfind(b"\r")) + 1
            lines, pending = pending[:cut], pending[cut:][-_LONGEST_LINE:]
            for record in scan(lines):
                if isinstance(record, Record):
                    started = True
                    deadline = time.monotonic() + patience.next
                    follow(record)
                    if record.type == "end":
                        return None
    except LinkClosed as closed:
        return f"the run {'was cut short' if started else 'never started'}: {closed}"
    except KeyboardInterrupt:
        return "the run was interrupted"
    if started:
        return f"the run hung: no record for {patience.next:g} seconds"
    return f"the run never started: no record in {patience.first:g} seconds"
