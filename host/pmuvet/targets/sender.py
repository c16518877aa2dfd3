"""The host's side of docs/formats.md."""

import math
import time
import zlib
from collections.abc import Callable, Mapping

from pmuvet.targets.messages import Message, format_message, spell

_LARGEST_CHUNK = 1024
_SMALLEST_CHUNK = 16
_ANSWER_SECONDS = 1.0
_LOSSES_TO_HALVE = 2
_MOST_LOSSES = 30
_MOST_REFUSALS = 3
_BITS_PER_BYTE = 10


class Sender:
    """Offers the plan to one boot after another."""

    def __init__(
        self,
        plan: bytes,
        write: Callable[[bytes], None],
        baud: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.answered = False
        """Whether the runner has shown that it hears the host."""
        self._plan = plan
        self._crc = f"{zlib.crc32(plan):08x}"
        self._write = write
        self._baud = baud
        self._clock = clock
        self._chunk = _LARGEST_CHUNK
        self._start: Mapping[str, object] = {}
        self._held: int | None = None
        """How much of the plan the runner holds, while an offer is open."""
        self._due = math.inf
        self._losses = 0
        self._refusals = 0

    def hear(self, message: Message, start: Mapping[str, object]) -> bool:
        """Says whether the offer has moved on. `start` holds that message's fields, less `plan`."""
        held = message.fields.get("bytes", "")
        if message.word == "ready" and self._held is None:
            self._start = start
            self._refusals = 0
            self._move(len(self._plan) if message.fields.get("plan", "").zfill(8) == self._crc else 0)
        elif message.word == "have" and self._held is not None and held.isdecimal():
            self.answered = True
            # An answer to a repeated message must not be met with yet another copy.
            if int(held) != self._held:
                onward = int(held) > self._held
                self._move(int(held))
                return onward
        elif message.word == "refused" and self._held is not None:
            self.answered = True
            self._refusals += 1
            if self._refusals > _MOST_REFUSALS:
                self.stop()
            else:
                self._move(0)
        return False

    def tick(self) -> None:
        if self._held is None or self._clock() < self._due:
            return
        self._losses += 1
        if self._losses > _MOST_LOSSES:
            self.stop()
            return
        if self._losses % _LOSSES_TO_HALVE == 0 and self._held < len(self._plan):
            self._chunk = max(self._chunk // 2, _SMALLEST_CHUNK)
        self._send(self._held)

    def stop(self) -> None:
        self._held = None

    def _move(self, held: int) -> None:
        self._held = held
        self._losses = 0
        self._send(held)

    def _send(self, at: int) -> None:
        if at < len(self._plan):
            message = format_message("data", {"at": at, "text": spell(self._plan[at : at + self._chunk])})
        else:
            message = format_message("start", {"plan": self._crc, **self._start})
        # The first CR ends whatever is left of a damaged message.
        self._write(b"\r" + message)
        self._due = self._clock() + _ANSWER_SECONDS + len(message) * _BITS_PER_BYTE / self._baud
