"""Mistakes that the user can mend, and the exit statuses."""

from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    EXPLAINED = 0
    UNEXPLAINED = 1
    USAGE = 2
    INCOMPLETE = 3


class UsageError(Exception):
    """Bad usage or input. The message is one line that names the cause."""


def unknown(what: str, name: object, choices: Iterable[str]) -> UsageError:
    return UsageError(f"unknown {what} {name!r}; choose from: {', '.join(choices) or '(there is none)'}")
