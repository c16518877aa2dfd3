"""Tells a fault from chance."""

import math
from collections import Counter
from collections.abc import Sequence

from pmuvet.judge.model import Effect, JudgedTrial
from pmuvet.log.model import Group

SIGNIFICANCE = 0.01
_TRIES_IN_TRIAL = 2
_TRIES_IN_GROUP = 3


def mark_recurrence(trials: Sequence[JudgedTrial]) -> None:
    """A deviation recurs if a whole trial shows it, or enough tries of a group in the same direction."""
    deciding = [trial for trial in trials if trial.decides]
    alike: Counter[tuple[Group, Effect]] = Counter()
    for trial in deciding:
        for attempt in trial.tries:
            for effect in attempt.effects:
                alike[trial.group, effect] += attempt.times
    for trial in deciding:
        throughout = trial.deviating == trial.total >= _TRIES_IN_TRIAL
        for attempt in trial.tries:
            attempt.recurs = any(
                throughout or alike[trial.group, effect] >= _TRIES_IN_GROUP for effect in attempt.effects
            )


def fisher_greater(hits: int, tries: int, control_hits: int, control_tries: int) -> float:
    """Fisher's exact test, one-sided: the chance of at least `hits` if both sides had one rate."""
    all_hits = hits + control_hits
    ways = _log_choose(tries + control_tries, all_hits)
    terms = (
        math.exp(_log_choose(tries, share) + _log_choose(control_tries, all_hits - share) - ways)
        for share in range(hits, min(tries, all_hits) + 1)
    )
    return min(math.fsum(terms), 1.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
