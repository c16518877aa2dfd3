"""Says how tries deviate: what was observed, in which unit, what was expected, and how often."""

from collections import defaultdict
from collections.abc import Sequence

from pmuvet.judge.methods import METHODS
from pmuvet.judge.model import JudgedTrial
from pmuvet.measures.tries import Effect, Try


def describe_tries(trial: JudgedTrial, wrong: Sequence[Try]) -> str:
    """Such as `76 of about 304 PEBS records were lost, in all 48 tries`. `wrong` are among the trial's."""
    parts = [
        f"{compare(trial, alike)}, in {share(sum(each.times for each in alike), trial.total)}"
        for alike in by_manner(trial, wrong)
    ]
    return "; ".join(parts)


def by_manner(trial: JudgedTrial, wrong: Sequence[Try]) -> list[list[Try]]:
    """In sets that one clause can describe, the most frequent first."""
    sets: dict[object, list[Try]] = defaultdict(list)
    for attempt in sorted(wrong, key=lambda each: -each.times):
        sets[attempt.effects, trial.measure.manner(attempt)].append(attempt)
    return sorted(sets.values(), key=lambda alike: -sum(each.times for each in alike))


def compare(trial: JudgedTrial, alike: Sequence[Try]) -> str:
    """Observed against expected, for tries of one manner."""
    method = METHODS.get(trial.check.method)
    if method and Effect.WRONG in alike[0].effects and (words := method.compare(trial, alike[0])):
        return words
    return trial.measure.compare(trial.group, alike)


def share(times: int, total: int, noun: str = "") -> str:
    """Such as `all 48 tries`. `noun` says which tries, such as `trigger`."""
    kind = f"{noun} " if noun else ""
    if total == 1:
        return f"the only {kind}try"
    if times == total:
        return f"both {kind}tries" if total == 2 else f"all {total} {kind}tries"
    return f"{times} of {total} {kind}tries"
