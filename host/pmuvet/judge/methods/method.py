"""The interface of a judging method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pmuvet.judge.model import Analysis, Effect, JudgedTrial, Try

Trials = Sequence[JudgedTrial]


@dataclass(frozen=True)
class Method:
    """Both get the check's valid trials, and pass over those that lack what they need."""

    describe: Callable[[Trials], Analysis]
    """Runs once it is known which deviations recur."""
    mark: Callable[[Trials], None] = lambda trials: None
    """Runs before that, and adds the deviations that only this method can see."""


def mark_wrong(*tries: Try) -> None:
    for attempt in tries:
        attempt.effects |= {Effect.WRONG}


def slopes(attempt: Try) -> list[int]:
    """LONG - SHORT of the measured counter, then of each in `also`."""
    return [long - short for short, long in zip(attempt.numbers[::2], attempt.numbers[1::2], strict=True)]
