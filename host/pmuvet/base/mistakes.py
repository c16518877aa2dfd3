"""Gathers a file's mistakes, so that the user sees them all at once."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from pmuvet.base.errors import UsageError, unknown

_LONGEST_NAME = 100


class Mistakes(UsageError):
    """Each argument is one mistake."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class MistakeList:
    def __init__(self) -> None:
        self._found: dict[str, None] = {}

    def add(self, error: UsageError) -> None:
        self._found.update(dict.fromkeys(error.args))

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self.add(error)

    def raise_any(self) -> None:
        if self._found:
            raise Mistakes(*self._found)


def nearest(name: str, choices: Iterable[str]) -> dict[str, float]:
    """The few choices that it may be a misspelling of, best first, each with its likeness from 0.7 to 1."""
    typed, by_lower = name[:_LONGEST_NAME].lower(), {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(typed, by_lower, cutoff=0.7)
    return {by_lower[each]: difflib.SequenceMatcher(None, each, typed).ratio() for each in near}


def did_you_mean(names: Iterable[str]) -> str:
    return f"did you mean {' or '.join(map(repr, names))}?"


def misspelt(what: str, name: str, choices: Collection[str]) -> str:
    near = nearest(name, choices)
    return f"unknown {what} {name!r}; {did_you_mean(near)}" if near else str(unknown(what, name, choices))
