"""The interfaces between a target and the collector."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

DEFAULT_BAUD = 115200

Pump = Callable[[], None]
"""Saves and follows what arrives for a moment. Called over and over during a wait."""
Action = Callable[[Pump], None]


class TargetFailed(Exception):
    """As with a `Problem`, the text is for reports, and `detail` is only for the terminal."""

    def __init__(self, text: str, detail: str = "") -> None:
        super().__init__(text)
        self.detail = detail

    def explain(self, warn: Callable[[str], None]) -> str:
        """Shows the detail, and gives the text that a report may hold."""
        if self.detail:
            warn(self.detail)
        return str(self)


class LinkClosed(TargetFailed):
    """Nothing more will come. The message says why."""


class Link(Protocol):
    def read(self, timeout: float) -> bytes:
        """What has arrived, or nothing once the timeout has passed. Raises LinkClosed."""

    def write(self, data: bytes) -> None:
        """May lose data, as the wire may. A link that has closed says so when it is next read."""


@dataclass(frozen=True)
class Connection:
    link: Link
    power_on: Action | None = None
    power_off: Action | None = None
    reset: Action | None = None
    baud: int = DEFAULT_BAUD
    remarks: Callable[[], list[str]] = list
    """All that the program behind the link has said for the user."""


class Target(Protocol):
    @property
    def virtual(self) -> bool:
        """Whether the host makes what the machine boots, so that its build needs no check."""

    @property
    def listen(self) -> int:
        """The plan's `listen`."""

    def start(self, plan: str) -> AbstractContextManager[Connection]:
        """Opens the link, and closes it on leaving the context. Raises LinkClosed for a dead peer."""
