"""Compares each try with what was expected of it."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

from pmuvet.judge import netburst
from pmuvet.judge.model import Decision, Effect, JudgedTrial, Try, Verdict
from pmuvet.log.model import Check, Core, Group, Outcome, Trial

WRITE_COST = range(3)
"""What the enabling and disabling writes may add to a count: chips differ in whether each counts itself."""


def measure_trials(check: Check, core: Core) -> list[JudgedTrial]:
    trials = [
        _measure(check, core, group, trial)
        for group in check.groups.values()
        for trial in group.trials.values()
    ]
    _judge_intercepts([trial for trial in trials if trial.group.judges("intercept") and trial.decides])
    return trials


def untried(check: Check, trials: Sequence[JudgedTrial]) -> Decision | None:
    tried = {trial.group for trial in trials if trial.valid and trial.decides}
    for group in check.groups.values():
        if group.should_run and group.role != "probe" and group not in tried:
            return Decision(Verdict.INCONCLUSIVE, f"The group '{group.name}' has no valid try.")
    return None


def _measure(check: Check, core: Core, group: Group, trial: Trial) -> JudgedTrial:
    point = trial.point
    counted = None
    if group.measure == "count":
        gated = core.is_netburst and netburst.mode_counts(point.mode, point.sibling) is False
        tries = [_count(group, outcome, times, gated) for outcome, times in trial.outcomes.items()]
        if tries:
            counted = any(any(attempt.numbers[:2]) for attempt in tries)
    else:
        tries = [_interrupts(group, outcome, times) for outcome, times in trial.outcomes.items()]
        if tries and "wrapped" in trial.totals:
            counted = trial.totals["wrapped"] > 0
    decides = not (core.is_netburst and point.counter == netburst.SHUNNED_COUNTER)
    return JudgedTrial(check, group, trial, tries, counted, decides)


@functools.cache
def _effects(more: bool, fewer: bool, unflagged: bool = False) -> frozenset[Effect]:
    return frozenset(compress((Effect.MORE, Effect.FEWER, Effect.UNFLAGGED), (more, fewer, unflagged)))


def _direction(deviation: int) -> frozenset[Effect]:
    return _effects(deviation > 0, deviation < 0)


def _count(group: Group, outcome: Outcome, times: int, gated: bool) -> Try:
    short, long = outcome.numbers[:2]
    slope = long - short
    expected = 0 if gated else outcome.expected
    if expected is None:
        silent = group.judges("nonzero") and not (short and long)
        return Try(times, outcome.numbers, None, slope, None, _direction(-silent))
    deviation = slope - expected
    attempt = Try(times, outcome.numbers, expected, slope, deviation, _direction(deviation))
    if outcome.base is None or not expected:
        return attempt
    dues = expected + outcome.base, 2 * expected + outcome.base
    attempt.windows = (dues[0], short - dues[0]), (dues[1], long - dues[1])
    least, most = sorted(excess for _, excess in attempt.windows)
    if not deviation:
        attempt.intercept = least
    elif (least < WRITE_COST[0]) != (most > WRITE_COST[-1]):
        # A short window that is too high lowers the slope, and one that is too low raises it.
        attempt.effects = _direction(least if least < WRITE_COST[0] else most)
    return attempt


def _interrupts(group: Group, outcome: Outcome, times: int) -> Try:
    surplus, lost, unflagged, storm = outcome.numbers
    effects = _effects(bool(surplus or storm), bool(lost), bool(unflagged) and group.judges("unflagged"))
    deviation = surplus - lost
    observed = None if outcome.expected is None else outcome.expected + deviation
    return Try(times, outcome.numbers, outcome.expected, observed, deviation, effects)


def _judge_intercepts(trials: list[JudgedTrial]) -> None:
    """A fixed counter shows what the two writes cost on this chip; without one the excess is a range."""
    costs: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
    for trial in trials:
        if trial.trial.point.counter.startswith("f"):
            for attempt in trial.tries:
                if attempt.intercept is not None and attempt.intercept in WRITE_COST:
                    costs[trial.group.event, trial.group.ring][attempt.intercept] += attempt.times
    for trial in trials:
        usual = costs[trial.group.event, trial.group.ring].most_common(1)
        cost = range(usual[0][0], usual[0][0] + 1) if usual else WRITE_COST
        for attempt in trial.tries:
            if attempt.intercept is None or attempt.expected is None or attempt.intercept in WRITE_COST:
                continue
            attempt.excess = range(attempt.intercept - cost[-1], attempt.intercept - cost[0] + 1)
            attempt.deviation = attempt.excess[len(cost) // 2]
            attempt.observed = attempt.expected + attempt.deviation
            attempt.effects = _direction(attempt.deviation)
