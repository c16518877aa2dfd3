"""The interface of a judging method."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pmuvet.judge.model import Analysis, Decision, JudgedTrial, Trials
from pmuvet.log.model import Check
from pmuvet.measures.tries import Effect, Try

Revise = Callable[[Trials], Iterable[JudgedTrial]]


@dataclass(frozen=True)
class Method:
    """All get the check's valid trials, and pass over those that lack what they need."""

    describe: Callable[[Trials], Analysis]
    """Runs once it is known which deviations recur."""
    mark: Revise = lambda trials: ()
    """Runs before that, and gives the trials with the deviations that only this method can see."""
    obstacle: Callable[[Check, Trials], Decision | None] = lambda check, trials: None
    """Runs last, for a rule that would hold, and gives the verdict if the method lacked its evidence."""
    explain: Revise = lambda trials: ()
    """Gives the trials whose recurring deviations it accounts for."""
    compare: Callable[[JudgedTrial, Try], str | None] = lambda trial, attempt: None
    """For a try that `mark` found wrong: a clause with what was observed and what was expected."""
    is_strict: bool = False
    """A count that a guest's exits or a chip's known behaviour raise is as wrong as any other."""


def marked_wrong(trial: JudgedTrial, tries: Iterable[Try]) -> JudgedTrial:
    wrong = set(tries)
    return trial.revised(lambda a: a._replace(effects=a.effects | {Effect.WRONG}) if a in wrong else a)
