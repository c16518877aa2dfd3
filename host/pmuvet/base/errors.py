"""Mistakes that the user can mend, failures of the host, and the exit statuses."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path


class Status(IntEnum):
    EXPLAINED = 0
    UNEXPLAINED = 1
    USAGE = 2
    INCOMPLETE = 3


class UsageError(Exception):
    """Bad usage or input. The message is one line that names the cause."""


def unknown(what: str, name: object, choices: Iterable[str]) -> UsageError:
    return UsageError(f"unknown {what} {name!r}; choose from: {', '.join(choices) or '(there is none)'}")


class WriteFailed(OSError):
    """A result could not be saved. `filename` is the file that the user knows."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A failed write names no file by itself, or only a temporary one."""
    try:
        yield
    except OSError as error:
        raise WriteFailed(error.errno, error.strerror or str(error), str(path)) from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Gives this file's name to an error that has none."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def describe(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def printable(value: object) -> str:
    text = str(value)
    return text if text.isprintable() else "".join(char if char.isprintable() else "?" for char in text)


def complain(message: object) -> None:
    for line in message.args if isinstance(message, UsageError) else [message]:
        print(f"pmuvet: {printable(line)}", file=sys.stderr)
