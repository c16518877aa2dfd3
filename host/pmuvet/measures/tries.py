"""One try, compared with what was expected of it."""

import functools
from enum import StrEnum
from itertools import compress
from typing import NamedTuple


class Effect(StrEnum):
    """The direction of a deviation."""

    MORE = "more"
    FEWER = "fewer"
    UNFLAGGED = "unflagged"
    WRONG = "wrong"
    """By the check's own method."""


class Try(NamedTuple):
    """One outcome of a trial, and the number of tries that had it."""

    times: int
    numbers: tuple[int, ...]
    expected: int | None
    observed: int | None
    deviation: int | None
    effects: frozenset[Effect]
    """Empty for a clean try."""
    intercept: int | None = None
    excess: range | None = None
    """If the intercept is what deviates: the sizes that the deviation may have."""
    windows: tuple[tuple[int, int], ...] = ()
    """Where both are known: what each window should hold by declaration, and what it had beyond that."""
    out_by: tuple[int, ...] = ()
    """For a count that deviates: by how much each window is out, once its cost is taken off, where known."""
    recurs: bool = False
    explained: bool = False
    """By a reproduced erratum, or by what is known of the processor."""
    known: str = ""
    """In the second case, the `id` of that behaviour in processors/chips.toml."""
    undecided: bool = False
    """It may have another cause, or an erratum predicts it that could be neither confirmed nor ruled out."""
    exits: str = ""
    """If a guest's exits were allowed for: the erratum by which they count, `tsc` or `skid`."""
    other_cause: str = ""
    """What could have caused it in place of the PMU: `smi`, or the kernel's `counts`."""

    @property
    def is_claimed(self) -> bool:
        return self.explained or self.undecided


@functools.cache
def effects(more: bool, fewer: bool, unflagged: bool = False) -> frozenset[Effect]:
    return frozenset(compress((Effect.MORE, Effect.FEWER, Effect.UNFLAGGED), (more, fewer, unflagged)))


def direction(deviation: int) -> frozenset[Effect]:
    return effects(deviation > 0, deviation < 0)
