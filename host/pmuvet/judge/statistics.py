"""Tells a fault from chance."""

import math
from collections import Counter
from collections.abc import Sequence

from pmuvet.judge.model import Effect, JudgedTrial
from pmuvet.log.model import Group

SIGNIFICANCE = 0.01
CONFIDENCE = 0.95
_HALVINGS = 40
_TRIES_IN_TRIAL = 2
_TRIES_IN_GROUP = 3


def mark_recurrence(trials: Sequence[JudgedTrial]) -> None:
    """A deviation recurs if a whole trial shows it, or enough tries of a group in the same direction.

    Tries that an erratum has claimed keep their mark, and lend no weight to the rest.
    """
    open_tries = {
        trial: [attempt for attempt in trial.tries if attempt.effects and not attempt.is_claimed]
        for trial in trials
        if trial.decides and trial.deviating
    }
    alike: Counter[tuple[Group, Effect]] = Counter()
    for trial, tries in open_tries.items():
        for attempt in tries:
            for effect in attempt.effects:
                alike[trial.group, effect] += attempt.times
    for trial, tries in open_tries.items():
        throughout = sum(attempt.times for attempt in tries) == trial.total >= _TRIES_IN_TRIAL
        for attempt in tries:
            attempt.recurs = any(
                throughout or alike[trial.group, effect] >= _TRIES_IN_GROUP for effect in attempt.effects
            )


def highest_rate(hits: int, tries: int) -> float:
    """Clopper and Pearson's one-sided bound: a higher rate gives so few hits less than one time in 20."""
    low, high = hits / tries, 1.0
    for _ in range(_HALVINGS if hits < tries else 0):
        rate = (low + high) / 2
        # Further below its peak, the sum's terms vanish.
        few = range(max(hits - 10 * math.isqrt(hits) - 10, 0), hits + 1)
        logs = (_log_choose(tries, k) + k * math.log(rate) + (tries - k) * math.log1p(-rate) for k in few)
        low, high = (rate, high) if math.fsum(map(math.exp, logs)) > 1 - CONFIDENCE else (low, rate)
    return high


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
