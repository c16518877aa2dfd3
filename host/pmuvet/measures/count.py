"""`count`: two windows with no interrupt, one twice as long as the other."""

import math
from collections.abc import Sequence

from pmuvet.log.model import Group, Outcome, Trial
from pmuvet.measures.measure import Measure
from pmuvet.measures.repeatability import Repeatability, classify
from pmuvet.measures.tries import Effect, Try, direction
from pmuvet.measures.units import Unit, amount, were, where_expected

WRITE_COST = range(3)
"""The enabling and disabling writes are two instructions, and chips differ in whether each counts itself."""
WINDOW_COST = range(-16, 17)
"""The intercepts that pass for what a window costs. No source bounds it."""


class Count(Measure):
    """An outcome is SHORT and LONG for the measured counter, then for each in `also`.

    That of a scan's cell may be the slope alone.
    """

    name = "count"
    counts_events = True
    allows_wide_window = True

    def needs_quantity(self, role: str) -> str | None:
        return None if role in ("rule", "probe") else f"a {role}"

    def judge(self, group: Group, trial: Trial, gated: bool) -> list[Try]:
        return [
            _judge(group, _within_band(group, trial, outcome), times, gated)
            for outcome, times in trial.outcomes.items()
        ]

    def manner(self, attempt: Try) -> object:
        """Which windows are out, where that is known, and whether by the same amount."""
        return tuple(map(bool, attempt.out_by)), attempt.excess is None

    def compare(self, group: Group, alike: Sequence[Try]) -> str:
        first, unit = alike[0], self.unit_in(group)
        if first.expected is None:
            return "the counter stayed at 0 where some events were expected"
        if first.excess is not None:
            return _compare_both_windows(unit, alike)
        if sum(map(bool, first.out_by)) == 1:
            return _compare_one_window(unit, alike)
        observed = [each.observed or 0 for each in alike]
        bound = ("at most" if Effect.MORE in first.effects else "at least") if group.band else ""
        expected = where_expected((each.expected or 0 for each in alike), bound)
        exits = ", allowing for VM exits" if any(each.exits for each in alike) else ""
        return f"{unit.of(observed)} {were(observed)} counted {expected}{exits}"

    def counted(self, trial: Trial) -> bool | None:
        return any(any(outcome.numbers[:2]) for outcome in trial.outcomes)

    def slopes(self, attempt: Try) -> list[int]:
        return slopes(attempt)

    def repeatability(self, tries: Sequence[Try]) -> Repeatability | None:
        # No interrupt came in a valid try, and without them two equal runs say as much as a million.
        counts = [attempt.observed or 0 for attempt in tries for _ in range(min(attempt.times, 2))]
        expected = {attempt.expected for attempt in tries}
        found = classify(counts, expected.pop() if len(expected) == 1 else None)
        # An event that only the window's edges raise has a slope of 0.
        if found == Repeatability.SILENT and any(any(attempt.numbers[:2]) for attempt in tries):
            return Repeatability.REPEATABLE
        return found


def slopes(attempt: Try) -> list[int]:
    return [long - short for short, long in zip(attempt.numbers[::2], attempt.numbers[1::2], strict=True)]


def _compare_both_windows(unit: Unit, alike: Sequence[Try]) -> str:
    """The intercept is out. Without a counter to compare it with, the cost of a window is a guess."""
    first = alike[0]
    about = "about " if first.excess and len(first.excess) > 1 else ""
    size = unit.of(abs(each.out_by[0]) for each in alike)
    read = " and ".join(amount(each.numbers[window] for each in alike) for window in (0, 1))
    due = " and ".join(f"{first.numbers[window] - first.out_by[window]:,}" for window in (0, 1))
    way = "many" if Effect.MORE in first.effects else "few"
    return f"each window counted {about}{size} too {way}: {read} where {about}{due} were expected"


def _compare_one_window(unit: Unit, alike: Sequence[Try]) -> str:
    """The difference of the windows would mislead: a high short one lowers it."""
    window = 0 if alike[0].out_by[0] else 1
    read = unit.of(each.numbers[window] for each in alike)
    due = where_expected(each.numbers[window] - each.out_by[window] for each in alike)
    return f"the {'longer' if window else 'shorter'} of two windows counted {read} {due}"


def _within_band(group: Group, trial: Trial, outcome: Outcome) -> Outcome:
    """Where a band is expected, the count is held to the nearest in it. A ratio is to the last pair."""
    if not group.band:
        return outcome
    short, long = outcome.numbers[-2:]
    unit = long - short if "per" in group.fields else trial.point.turns or 0
    least, most = math.floor(group.band[0] * unit), math.ceil(group.band[1] * unit)
    slope = outcome.numbers[1] - outcome.numbers[0]
    # One window less another may be a little below nothing, which is still none.
    return outcome._replace(
        expected=slope if least <= max(slope, 0) <= most else min(max(slope, least), most)
    )


def slope_of(numbers: Sequence[int]) -> int:
    return numbers[1] - numbers[0] if len(numbers) > 1 else numbers[0]


def _judge(group: Group, outcome: Outcome, times: int, gated: bool) -> Try:
    numbers, slope = outcome.numbers, slope_of(outcome.numbers)
    expected = 0 if gated else outcome.expected
    if expected is None:
        silent = group.judges("nonzero") and not all(numbers[:2])
        return Try(times, numbers, None, slope, None, direction(-silent))
    deviation = slope - expected
    if outcome.base is None or gated:
        return Try(times, numbers, expected, slope, deviation, direction(deviation))
    dues = expected + outcome.base, 2 * expected + outcome.base
    windows = (dues[0], numbers[0] - dues[0]), (dues[1], numbers[1] - dues[1])
    intercept = None if deviation else windows[0][1]
    return Try(times, numbers, expected, slope, deviation, direction(deviation), intercept, windows=windows)
