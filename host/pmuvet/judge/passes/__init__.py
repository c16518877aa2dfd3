"""What every try goes through, whichever command made it, before a verdict or a class reads it.

A pass takes all the trials of a place, and gives new forms of those of which it has something to say.
"""

from collections.abc import Callable, Iterable

from pmuvet.judge.methods import apply_methods
from pmuvet.judge.model import Context, JudgedTrial, Trials, updated
from pmuvet.judge.passes.exits import allow_for_exits
from pmuvet.judge.passes.intercepts import judge_intercepts
from pmuvet.judge.passes.jitter import allow_for_jitter
from pmuvet.judge.passes.known import explain_by_known_behaviour
from pmuvet.judge.passes.other_causes import find_other_causes
from pmuvet.judge.passes.recurrence import find_recurrence

PASSES: tuple[Callable[[Trials, Context], Iterable[JudgedTrial]], ...] = (
    allow_for_exits,
    judge_intercepts,
    allow_for_jitter,
    apply_methods,
    explain_by_known_behaviour,
    find_recurrence,
    find_other_causes,
)


def run_passes(trials: Trials, context: Context) -> Trials:
    for each in PASSES:
        trials = updated(trials, each(trials, context))
    return trials
