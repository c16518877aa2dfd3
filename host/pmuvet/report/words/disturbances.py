"""What a trial met besides its result: storms, late interrupts, and tries that did not count."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from pmuvet.judge.model import JudgedTrial
from pmuvet.log.causes import describe_cause
from pmuvet.log.model import Trial
from pmuvet.measures.tries import Try

_STORM = 3
"""Its place in an outcome (docs/formats.md)."""


def describe_causes(tally: Mapping[str, int], describe: Callable[[str], str] = describe_cause) -> str:
    return ", ".join(f"{times} because of {describe(reason)}" for reason, times in tally.items())


def add_up(tallies: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for tally in filter(None, tallies):
        total.update(tally)
    return +total


def storms(trial: JudgedTrial, among: Iterable[Try] | None = None) -> int:
    """The tries in which interrupts kept coming until the runner stopped the counter."""
    if not trial.measure.counts_overflows:
        return 0
    tries = trial.tries if among is None else among
    return sum(attempt.times for attempt in tries if attempt.numbers[_STORM])


def late(trial: JudgedTrial) -> int:
    """The interrupts that came after their window had closed."""
    return trial.trial.totals.get("late", 0)


def late_events(trial: Trial) -> list[int]:
    """The least and the most events from an overflow to the window's end, if every interrupt was late."""
    if not trial.is_all_late:
        return []
    ends = trial.details.get("over", "").split("..")
    return list(map(int, ends)) if len(ends) == 2 and all(map(str.isdecimal, ends)) else []


def readings(trials: Iterable[JudgedTrial]) -> tuple[list[int], list[int]]:
    """What the counter read after each short window, and after each long one."""
    tries = [attempt for trial in trials if trial.measure.counts_events for attempt in trial.tries]
    return [attempt.numbers[0] for attempt in tries], [attempt.numbers[1] for attempt in tries]
