"""Allows for a count that varies with the state in which its counter was enabled, as NetBurst's may."""

from collections import defaultdict
from collections.abc import Iterator

from pmuvet.judge.model import Context, JudgedTrial, Trials
from pmuvet.judge.statistics import LEAST_TRIES, SIGNIFICANCE, binomial_greater
from pmuvet.log.model import Group
from pmuvet.measures.count import WINDOW_COST
from pmuvet.measures.tries import Try


def allow_for_jitter(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    """A small error is a deviation only if it grows with the loop: if its group's slopes lean one way."""
    if not context.core.facts.varies_at_enabling:
        return
    groups: dict[Group, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if trial.decides and trial.measure.counts_events:
            groups[trial.group].append(trial)
    for own in groups.values():
        tries = [attempt for trial in own for attempt in trial.tries if _is_small(attempt)]
        high, low = (sum(a.times for a in tries if (a.deviation or 0) * sign > 0) for sign in (1, -1))
        leans = 2 * binomial_greater(max(high, low), high + low, 0.5) * len(groups) < SIGNIFICANCE
        repeats = high + low >= LEAST_TRIES and len({attempt.deviation for attempt in tries}) == 1
        if not (leans or repeats):
            yield from (trial.revised(_forgiven) for trial in own)


def _forgiven(attempt: Try) -> Try:
    return attempt._replace(effects=frozenset()) if _is_small(attempt) else attempt


def _is_small(attempt: Try) -> bool:
    errors = [excess for _, excess in attempt.windows] or [attempt.deviation or 0]
    return attempt.expected is not None and all(error in WINDOW_COST for error in errors)
