"""Gathers a file's mistakes, so that the user sees them all at once."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from pmuvet.base.errors import UsageError, unknown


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


def misspelt(what: str, name: str, choices: Collection[str]) -> str:
    if nearest := difflib.get_close_matches(name.lower(), choices, cutoff=0.7):
        return f"unknown {what} {name!r}; did you mean {' or '.join(map(repr, nearest))}?"
    return str(unknown(what, name, choices))
