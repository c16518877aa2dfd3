"""Tells surplus and lost PEBS records from the spacings in a trial's record (docs/formats.md)."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from pmuvet.base.fields import parse_number, parse_tally
from pmuvet.kernels.declarations import QUANTITIES

_DEFAULT_LEARN = "4096"
_RECORDS_PER_STALL = 16
"""Time passes in a stall, such as a cache miss, so two of its records can be one instruction apart."""


class Limits(NamedTuple):
    """Wide on purpose: fusion and the PEBS shadow move a record by some events, and a fault by a period."""

    usual: int
    too_close: int
    too_far: int | None

    def lost_in(self, gap: int) -> int:
        if self.too_far is None or gap <= self.too_far:
            return 0
        return max((gap - self.usual // 2) // self.usual, 1)


def tally_of_tries(fields: Mapping[str, str]) -> dict[str, int]:
    """A trial's outcomes: from its spacings if it has them, else the runner's own. Raises ValueError.

    `fields` are the group's and the trial's.
    """
    logged = parse_tally(fields.get("tries", ""))
    if "spacings" not in fields:
        return logged
    limits = _limits(fields)
    tally: Counter[str] = Counter()
    for item in fields["spacings"].split(";"):
        times, _, histograms = item.partition(":")
        if (tries := int(times)) < 1:
            raise ValueError(f"spacings of {tries} tries")
        between, _, open_ended = histograms.partition(":")
        surplus = sum(count for gap, count in _gaps(between) if gap < limits.too_close)
        stalls = max(sum(count for _, count in _gaps(between)) // _RECORDS_PER_STALL, tries)
        if limits.too_far is None and surplus <= stalls:
            surplus = 0
        lost = sum(count * limits.lost_in(gap) for gap, count in _gaps(between) + _gaps(open_ended))
        # Where the records do not divide evenly among the tries, as few tries as possible differ.
        cuts = sorted({0, surplus % tries, lost % tries, tries})
        for first, end in pairwise(cuts):
            shares = (total // tries + (first < total % tries) for total in (surplus, lost))
            tally["/".join(map(str, shares))] += end - first
    if tally.total() != sum(logged.values()):
        raise ValueError("the spacings are not those of the tries")
    return tally


def _limits(fields: Mapping[str, str]) -> Limits:
    period, learnt = parse_number(fields.get("period", "")), int(fields.get("learnt", "0"))
    learn = parse_number(fields.get("learn", _DEFAULT_LEARN))
    if min(period, learn) < 1:
        raise ValueError("a period is at least 1")
    if fields.get("counts") in QUANTITIES:
        excess = max(learnt, int(fields.get("delay", "0")), 0)
        return Limits(period + excess, (period + 1) // 2, period + period // 2 + 2 * excess)
    # The event follows time, and the instructions that retire in a given time vary.
    usual = (learn + learnt) * period // learn
    return Limits(usual, usual // 8, None)


def _gaps(histogram: str) -> list[tuple[int, int]]:
    """Each bin's middle, and its count."""
    bins = ((text.partition(".."), count) for text, count in parse_tally(histogram).items())
    return [((int(least) + int(most or least)) // 2, count) for (least, _, most), count in bins]
