"""Saves a machine's output as it arrives, resets it when it hangs, and knows when to stop waiting."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pmuvet.log.model import Fields
from pmuvet.log.records import MARKER, Record, scan
from pmuvet.targets.attempt import Attempt
from pmuvet.targets.link import Connection, LinkClosed
from pmuvet.targets.messages import Message, find_messages
from pmuvet.targets.power import PowerFailed
from pmuvet.targets.sender import Sender
from pmuvet.targets.stale import Identity

MOST_RESETS = 8
_LONGEST_LINE = 1 << 16
_LONGEST_BROKEN_RECORD = 8000
_LINE_END = re.compile(rb"[\r\n]")
_POLL_SECONDS = 0.1
_SETTLE_SECONDS = 1
_FLUSH_SECONDS = 2
_FEWEST_GARBLED = 64
_TEXT = bytes(range(0x20, 0x7F)) + b"\t\r\n\x1b"


@dataclass(frozen=True)
class Timeouts:
    """Seconds to wait for a record. Other output does not count, so mere chatter times out."""

    first: float = 180
    next: float = 120


class Collector:
    def __init__(
        self,
        machine: Connection,
        identity: Identity,
        capture: BinaryIO,
        timeouts: Timeouts,
        follow: Callable[[Record], None],
        warn: Callable[[str], None],
    ) -> None:
        self.boots: list[tuple[str, Fields]] = []
        """This run's, each with its `begin` record."""
        self.stale: dict[str, str] = {}
        """Why each of the other boots is not this run's."""
        self._machine = machine
        self._identity = identity
        self._capture = capture
        self._timeouts = timeouts
        self._follow = follow
        self._warn = warn
        self._sender = Sender(identity.plan.encode(), machine.link.write, machine.baud)
        self._pending = self._unfinished = b""
        self._deadline = self._deadline_to_begin = 0.0
        self._live_stale: str | None = None
        """A stale boot that may be running now, as with a wrong clock. Its log is saved whole."""
        self._live_stale_until = 0.0
        self._powered = machine.power_on is None
        self._attempt: Attempt | None = None
        self._lost: list[Attempt] = []
        self._skip: set[int] = set()
        self._is_saving = True
        self._bytes = self._garbled = self._remarks = 0
        self._over = False
        self._stopped: str | None = None
        self._closed: LinkClosed | None = None

    def collect(self) -> str | None:
        """Returns None after the end record, or else why the collection stopped."""
        try:
            self._power_on()
            self._wait()
        except PowerFailed as failure:
            self._stop(failure.explain(self._warn))
        except KeyboardInterrupt:
            self._stop(f"the run was interrupted {self._attempt.position if self._attempt else ''}".strip())
        finally:
            self._over = True
            self._power_off()
        return self._stopped

    def _power_on(self) -> None:
        if self._machine.power_on:
            self._settle(_SETTLE_SECONDS)  # A console server may replay what it has kept.
            self._powered = True
            self._allow(self._timeouts.first)
            if not self._closed:
                self._machine.power_on(self._pump)
        if not self._attempt:
            self._allow(self._timeouts.first)

    def _power_off(self) -> None:
        if not self._machine.power_off:
            return
        try:
            try:
                self._settle(_FLUSH_SECONDS)  # The firmware still has to close its log on the stick.
            finally:
                self._machine.power_off(self._pump)
        except PowerFailed as failure:
            self._warn(failure.explain(self._warn))
        except KeyboardInterrupt:
            self._warn("powering off was interrupted; the machine may still be on")

    def _settle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._closed:
            self._pump()

    def _wait(self) -> None:
        while not self._over:
            if self._closed:
                how = "was cut short" if self.boots else "never started"
                position = f" {self._attempt.position}" if self._attempt else ""
                self._stop(f"the run {how}{position}: {self._closed.explain(self._warn)}")
            elif time.monotonic() > max(self._deadline, self._live_stale_until):
                self._time_out()
            else:
                self._pump()

    def _time_out(self) -> None:
        if not self._attempt:
            how = "never started"
            if self._lost:
                how = f"was lost {self._lost[-1].position} and did not start again"
            own = " of this run" if self.stale else ""
            self._stop(f"the run {how}: no record{own} in {self._timeouts.first:g} seconds{self._hint()}")
            return
        reason = f"the run hung {self._attempt.position}: no record for {self._timeouts.next:g} seconds"
        if not self._machine.reset:
            self._stop(reason)
        elif self._lose(self._attempt, reason, "resetting the machine"):
            self._machine.reset(self._pump)
            if not self._attempt:
                self._allow(self._timeouts.first)

    def _hint(self) -> str:
        """Text that is sent at one speed and read at another comes out as bytes that are mostly no text."""
        if self.boots or self.stale or self._garbled < max(_FEWEST_GARBLED, self._bytes // 4):
            return ""
        return (
            f"; what arrived is not text, so the machine probably does not talk at {self._machine.baud} baud:"
            " give --baud the speed that its screen shows"
        )

    def _lose(self, attempt: Attempt, reason: str, next_step: str) -> bool:
        """Says whether the run goes on."""
        if len(self._lost) == MOST_RESETS:
            self._stop(f"{reason}; giving up after {MOST_RESETS} resets")
            return False
        self._warn(f"{reason}; {next_step}")
        self._lost.append(attempt)
        if attempt.trial:
            self._skip.add(attempt.trial)
        self._attempt = None
        self._allow(self._timeouts.first)
        return True

    def _notice_reset(self) -> None:
        if self._attempt:
            self._lose(self._attempt, f"the machine reset itself {self._attempt.position}", "going on")

    def _stop(self, reason: str) -> None:
        if not self._over:
            self._over, self._stopped = True, reason

    def _allow(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def _pump(self) -> None:
        if self._closed:
            time.sleep(_POLL_SECONDS)
            return
        try:
            data = self._machine.link.read(_POLL_SECONDS)
            self._save(data)
        except LinkClosed as closed:
            self._closed, data = closed, b"\n"
        self._bytes += len(data)
        self._garbled += len(data.translate(None, _TEXT))
        for remark in self._machine.remarks()[self._remarks :]:
            self._remarks += 1
            self._warn(remark)
        *lines, rest = _LINE_END.split(self._pending + data)
        self._pending = rest[-_LONGEST_LINE:]
        for line in filter(None, lines):
            for message in find_messages(line):
                if self._powered and not self._over:
                    self._hear(message)
            for record in self._records(line):
                if not self._over:
                    self._take(record)
        if not self._over:
            self._sender.tick()

    def _save(self, data: bytes) -> None:
        """A full disk ends the run, but must not keep the power from going off."""
        if self._is_saving:
            try:
                self._capture.write(data)
                self._capture.flush()
            except OSError as error:
                self._is_saving = False
                self._stop(f"{Path(self._capture.name).name} cannot be written: {error.strerror}")

    def _records(self, line: bytes) -> list[Record]:
        """A console server may break a record over several lines."""
        self._unfinished = (b"" if MARKER in line else self._unfinished) + line + b"\n"
        records = [item for item in scan(self._unfinished) if isinstance(item, Record)]
        if records or len(self._unfinished) > _LONGEST_BROKEN_RECORD:
            self._unfinished = b""
        return records

    def _hear(self, message: Message) -> None:
        if message.word == "ready":
            self._notice_reset()
        start = {
            "run": self._identity.run,
            "skip": ",".join(map(str, sorted(self._skip))),
            "resumes": self._lost[-1].boot if self._lost else "",
        }
        if not self._over and self._sender.hear(message, start):
            self._allow(self._timeouts.first)

    def _take(self, record: Record) -> None:
        self._sender.stop()
        if record.type == "begin":
            self._begin(record)
        elif record.type == "machine":
            self._check_date(record)
        if self._attempt and record.boot == self._attempt.boot:
            self._attempt.follow(record)
            wait = record.fields.get("wait", "") if record.type == "alive" else ""
            self._allow(self._timeouts.next + (float(wait) if wait.isdecimal() else 0))
            self._follow(record)
            self._over = record.type == "end"
        elif all(record.boot != boot for boot, _ in self.boots):
            self._reject(record.boot, "its begin record was not seen")
            if record.boot == self._live_stale and not self._attempt:
                self._live_stale_until = 0 if record.type == "end" else time.monotonic() + self._timeouts.next

    def _begin(self, record: Record) -> None:
        if self._attempt and self._attempt.boot == record.boot and not self._attempt.trials:
            return  # Console redirection can put a record on the wire twice.
        two_way = self._sender.answered or any("run" in begin for _, begin in self.boots)
        if not self._powered:
            self._reject(record.boot, "it began before power-on")
        elif reason := self._identity.why_stale(record.fields, two_way):
            self._reject(record.boot, reason)
        else:
            self._notice_reset()
            if self._over:
                return
            if difference := self._identity.difference(record.fields):
                self._warn(f"{difference}; using its log anyway")
            self.boots.append((record.boot, record.fields))
            self._attempt = Attempt(record.boot)
            self._deadline_to_begin, self._live_stale_until = self._deadline, 0

    def _check_date(self, record: Record) -> None:
        if not self._attempt or self._attempt.boot != record.boot:
            return
        if reason := self._identity.why_misdated(self.boots[-1][1], record.fields):
            self.boots.pop()
            self._attempt, self._deadline = None, self._deadline_to_begin
            self._reject(record.boot, reason)

    def _reject(self, boot: str, reason: str) -> None:
        if boot not in self.stale:
            self.stale[boot] = f"boot {boot} is stale: {reason}"
            self._warn(self.stale[boot])
            if (
                time.monotonic() <= self._deadline
            ):  # Or a machine that boots over and over is awaited forever.
                self._live_stale = boot
