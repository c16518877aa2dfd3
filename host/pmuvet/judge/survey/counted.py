"""An event of a scan, with its trials."""

from collections.abc import Container
from typing import NamedTuple

from pmuvet.judge.model import JudgedTrial
from pmuvet.log.model import ANY_COUNTER
from pmuvet.log.scans import Scanned
from pmuvet.measures.count import slope_of


class Counted(NamedTuple):
    record: Scanned
    trials: list[JudgedTrial]
    working: Container[str]
    """The counters that were seen to count anything."""
    silent: Container[str]
    """Those that were not, though a positive control ran on them."""

    @property
    def counter(self) -> str:
        return self.record.fields.get("counter", ANY_COUNTER)

    @property
    def never_counted(self) -> str:
        """Why its zeros may not be counts."""
        name = "Its counter" if self.counter == ANY_COUNTER else f"Counter {self.counter}"
        return "" if self.counter in self.working else f"{name} was not seen to count."

    def in_test(self, *tests: str) -> list[JudgedTrial]:
        return [trial for trial in self.trials if trial.group.name in tests]


def counts_of(trial: JudgedTrial) -> list[int]:
    """The slope of each valid try, in rising order."""
    counts: list[int] = []
    for attempt in trial.tries:
        counts += [slope_of(attempt.numbers)] * attempt.times
    return sorted(counts)


def tidy(number: float) -> float:
    """A whole number is an int, in JSON too."""
    return int(number) if number == int(number) else round(number, 4)
