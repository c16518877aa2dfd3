"""An event of a scan, with its trials."""

import functools
from collections.abc import Container
from typing import NamedTuple

from pmuvet.judge.model import JudgedTrial
from pmuvet.judge.survey_results import Reading
from pmuvet.log.scans import ANY_COUNTER, LIBRARY, Cell, Scan, Scanned
from pmuvet.measures.count import slope_of


class Counted(NamedTuple):
    record: Scanned
    trials: list[JudgedTrial]
    """Of all its cells but those that `cells.only_read` gives."""
    working: Container[str]
    """The counters that were seen to count anything."""
    silent: Container[str]
    """Those that were not, though a positive control ran on them."""

    @property
    def counter(self) -> str:
        return self.record.counter

    @property
    def never_counted(self) -> str:
        """Why its zeros may not be counts."""
        name = "Its counter" if self.counter == ANY_COUNTER else f"Counter {self.counter}"
        return "" if self.counter in self.working else f"{name} was not seen to count."

    @property
    def readings(self) -> list[Reading]:
        scans = self.record.scans
        return [each for scan, cells in scans if scan.test == LIBRARY for each in _readings(scan, cells)]

    def in_test(self, *tests: str) -> list[JudgedTrial]:
        return [trial for trial in self.trials if trial.group.name in tests]


@functools.lru_cache(1024)
def _readings(scan: Scan, cells: tuple[Cell, ...]) -> list[Reading]:
    pairs = zip(scan.items, cells, strict=True)
    return [Reading(item, tuple(sorted(cell.counts))) for item, cell in pairs if cell.counts]


def counts_of(trial: JudgedTrial) -> list[int]:
    """The slope of each valid try, in rising order."""
    counts: list[int] = []
    for attempt in trial.tries:
        counts += [slope_of(attempt.numbers)] * attempt.times
    return sorted(counts)


def tidy(number: float) -> float:
    """A whole number is an int, in JSON too."""
    return int(number) if number == int(number) else round(number, 4)
