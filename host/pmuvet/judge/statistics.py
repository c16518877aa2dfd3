"""Tells a fault from chance."""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence

from pmuvet.judge.model import Effect, JudgedTrial
from pmuvet.log.model import Group

SIGNIFICANCE = 0.01
CONFIDENCE = 0.95
STRAY_RATE = 1 / 10_000
"""The share of tries that may deviate on a sound chip, for reasons that no guard sees."""
STRAY_RATE_WITH_SMIS = 1 / 1000
"""The same, where SMIs are not counted."""
LEAST_TRIES = 3
"""Interference comes in bursts, so two tries among others say nothing at any rate."""
_LEAST_IN_TRIAL = 2
_HALVINGS = 40


def mark_recurrence(trials: Sequence[JudgedTrial], stray_rate: float = STRAY_RATE, places: int = 1) -> None:
    """A deviation recurs if its trial or its group has it significantly more often than strays come.

    Each trial and each group is one test, and they share the significance (Bonferroni), as do the
    `places` in which the same tests are made. Tries that are claimed keep their mark, and lend no weight to
    the rest.
    """
    deciding = [trial for trial in trials if trial.decides]
    open_tries = {
        trial: [attempt for attempt in trial.tries if attempt.effects and not attempt.is_claimed]
        for trial in deciding
        if trial.deviating
    }
    if not any(open_tries.values()):
        return
    totals: dict[Group, int] = defaultdict(int)
    for trial in deciding:
        totals[trial.group] += trial.total
    alike: dict[tuple[Group | JudgedTrial, Effect], int] = defaultdict(int)
    for trial, tries in open_tries.items():
        for attempt in tries:
            for effect in attempt.effects:
                alike[trial, effect] += attempt.times
                alike[trial.group, effect] += attempt.times

    @functools.cache
    def is_frequent(hits: int, tries: int) -> bool:
        enough = hits >= LEAST_TRIES or hits == tries >= _LEAST_IN_TRIAL
        tests = (len(deciding) + len(totals)) * places
        return enough and binomial_greater(hits, tries, stray_rate) * tests < SIGNIFICANCE

    for trial, tries in open_tries.items():
        total = trial.total
        throughout = sum(attempt.times for attempt in tries) == total
        for attempt in tries:
            attempt.recurs = (throughout and is_frequent(total, total)) or any(
                is_frequent(alike[trial, effect], total)
                or is_frequent(alike[trial.group, effect], totals[trial.group])
                for effect in attempt.effects
            )


def binomial_greater(hits: int, tries: int, rate: float) -> float:
    """The chance of at least `hits` at this rate."""
    mean = math.ceil(tries * rate)
    reach = _reach(mean)
    if hits < mean - reach:
        return 1.0
    return min(_binomial(range(hits, min(max(hits, mean) + reach, tries) + 1), tries, rate), 1.0)


def _reach(mean: int) -> int:
    """Further from its peak, a binomial sum's terms vanish."""
    return 10 * math.isqrt(mean) + 10


def _binomial(hits: range, tries: int, rate: float) -> float:
    logs = (_log_choose(tries, k) + k * math.log(rate) + (tries - k) * math.log1p(-rate) for k in hits)
    return math.fsum(map(math.exp, logs))


def highest_rate(hits: int, tries: int) -> float:
    """Clopper and Pearson's one-sided bound: a higher rate gives so few hits less than one time in 20."""
    low, high = hits / tries, 1.0
    for _ in range(_HALVINGS if hits < tries else 0):
        rate = (low + high) / 2
        few = range(max(hits - _reach(hits), 0), hits + 1)
        low, high = (rate, high) if _binomial(few, tries, rate) > 1 - CONFIDENCE else (low, rate)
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
