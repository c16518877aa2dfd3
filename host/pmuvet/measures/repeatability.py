"""How the counts of repeated runs of one program behave (docs/verdicts.md)."""

from collections.abc import Sequence
from enum import StrEnum
from statistics import linear_regression, median, median_low, pvariance

_UNEXPLAINED_VARIANCE = 0.1
"""The share of the counts' variance that may remain once the interrupts are taken out."""
_LEAST_RUNS = 5
"""With fewer, counts that have nothing to do with the interrupts fit so well more than one time in 100."""
_EDGES = 2
"""Interrupts are not read at the same instant as the counter, so one at each end of a run can be missed."""


class Repeatability(StrEnum):
    EXACT = "exact"
    MISCOUNTS = "miscounts"
    REPEATABLE = "repeatable"
    FOLLOWS_INTERRUPTS = "follows_interrupts"
    VARIES = "varies"
    SILENT = "silent"


def classify(
    counts: Sequence[int], expected: int | None = None, interrupts: Sequence[int] | None = None
) -> Repeatability | None:
    """`interrupts` are those of the same runs, if they were counted. A single run has no class."""
    if interrupts is not None and len(interrupts) != len(counts):
        raise ValueError(f"{len(counts)} counts cannot be paired with {len(interrupts)} of interrupts")
    if len(counts) < 2:
        return None
    if len(set(counts)) > 1:
        follows = interrupts is not None and _follow(counts, interrupts)
        return Repeatability.FOLLOWS_INTERRUPTS if follows else Repeatability.VARIES
    if expected is not None:
        return Repeatability.EXACT if counts[0] == expected else Repeatability.MISCOUNTS
    return Repeatability.REPEATABLE if counts[0] else Repeatability.SILENT


def _follow(counts: Sequence[int], interrupts: Sequence[int]) -> bool:
    """Whether each interrupt adds the same whole number of events, and nothing else moves the count."""
    if len(counts) < _LEAST_RUNS or len(set(interrupts)) == 1:
        return False
    cost = round(linear_regression(interrupts, [count - counts[0] for count in counts]).slope)
    rest = [count - cost * taken for count, taken in zip(counts, interrupts, strict=True)]
    if cost < 1 or pvariance(rest) > _UNEXPLAINED_VARIANCE * pvariance(counts):
        return False
    # A share alone is too weak: one burst of interrupts dwarfs any other noise, and a count that grows
    # with the time, as cycles do, is in step with the timer's interrupts.
    usual = median_low(rest)
    return median(abs(count - usual) for count in rest) <= _EDGES
