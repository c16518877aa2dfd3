"""Tells a deviation that recurs from a stray one."""

import functools
from collections import defaultdict
from collections.abc import Iterator

from pmuvet.judge.model import Context, JudgedTrial, Trials
from pmuvet.judge.statistics import LEAST_TRIES, SIGNIFICANCE, binomial_greater
from pmuvet.log.model import Group
from pmuvet.measures.tries import Effect, Try

STRAY_RATE = 1 / 10_000
"""The share of tries that may deviate on a sound chip, for reasons that no guard sees."""
STRAY_RATE_WITH_SMIS = 1 / 1000
"""The same, where SMIs are not counted."""
_LEAST_IN_TRIAL = 2


def find_recurrence(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    """A deviation recurs if its trial or its group has it significantly more often than strays come.

    Each trial and each group is one test, and they share the significance (Bonferroni), as do the places
    in which the same tests are made. Tries that are claimed keep their mark, and lend no weight to the rest.
    """
    deciding = [trial for trial in trials if trial.decides]
    open_tries = {trial: own for trial in deciding if trial.deviating and (own := _open_tries(trial))}
    if not open_tries:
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
    tests = (len(deciding) + len(totals)) * context.peers
    stray_rate = STRAY_RATE if context.core.counts_smis else STRAY_RATE_WITH_SMIS

    @functools.cache
    def is_frequent(hits: int, tries: int) -> bool:
        enough = hits >= LEAST_TRIES or hits == tries >= _LEAST_IN_TRIAL
        return enough and binomial_greater(hits, tries, stray_rate) * tests < SIGNIFICANCE

    def marked(trial: JudgedTrial, tries: list[Try]) -> JudgedTrial:
        total = trial.total
        throughout = sum(attempt.times for attempt in tries) == total and is_frequent(total, total)

        def mark(attempt: Try) -> Try:
            recurs = throughout or any(
                is_frequent(alike[trial, effect], total)
                or is_frequent(alike[trial.group, effect], totals[trial.group])
                for effect in attempt.effects
            )
            return (
                attempt if attempt.is_claimed or recurs == attempt.recurs else attempt._replace(recurs=recurs)
            )

        return trial.revised(mark)

    yield from (marked(trial, tries) for trial, tries in open_tries.items())


def _open_tries(trial: JudgedTrial) -> list[Try]:
    return [attempt for attempt in trial.tries if attempt.effects and not attempt.is_claimed]
