"""Ways of judging that go beyond one expected count. A check names its own as `method`."""

from collections.abc import Iterator

from pmuvet.judge.methods import core_clocks, distribution, limit, period_average, replay, thread_filter
from pmuvet.judge.methods.method import Method
from pmuvet.judge.model import Context, JudgedTrial, Trials, by_check
from pmuvet.log.model import Check

METHODS = {
    "core-clocks": Method(
        core_clocks.describe, core_clocks.mark, core_clocks.obstacle, compare=core_clocks.compare
    ),
    "distribution": Method(
        distribution.describe, distribution.mark, distribution.obstacle, compare=distribution.compare
    ),
    "limit": Method(limit.describe, explain=limit.explain),
    "period-average": Method(
        period_average.describe, period_average.mark, period_average.obstacle, compare=period_average.compare
    ),
    replay.REPLAY: Method(
        replay.describe, replay.mark, replay.obstacle, replay.explain, replay.compare, is_strict=True
    ),
    "thread-filter": Method(thread_filter.describe, thread_filter.mark, compare=thread_filter.compare),
}


def is_strict(check: Check) -> bool:
    return check.method in METHODS and METHODS[check.method].is_strict


def apply_methods(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    for check, own in _with_methods(trials).items():
        yield from METHODS[check.method].mark(own)


def explain_by_methods(trials: Trials) -> Iterator[JudgedTrial]:
    for check, own in _with_methods(trials).items():
        yield from METHODS[check.method].explain(own) if not check.problems else ()


def _with_methods(trials: Trials) -> dict[Check, list[JudgedTrial]]:
    return by_check(trial for trial in trials if trial.valid and trial.check.method in METHODS)
