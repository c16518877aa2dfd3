"""A least period, an alignment, or both, and the limit that keeps a driver clear of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pmuvet.base.fields import parse_series
from pmuvet.judge.inference.phrases import if_inexact, name_span, on_counters
from pmuvet.judge.model import Finding, JudgedTrial
from pmuvet.measures.measure import PeriodScope
from pmuvet.measures.tries import Effect
from pmuvet.processors.periods import Limit

_TRIALS_FOR_A_MISS = 10
"""Of the trials that a rule says should deviate, one in so many need not."""
_LEAST_PERIODS = 3
_WORDS = {Effect.MORE: "surplus", Effect.FEWER: "lost", Effect.UNFLAGGED: "unflagged"}

Trials = Sequence[JudgedTrial]


@dataclass(frozen=True)
class _Rule:
    minimum: range
    """The least sound period is one of these; 1 if there is no such fault."""
    align: range


def period_faults(trials: Trials) -> list[Finding]:
    scopes: dict[PeriodScope, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        scope = trial.measure.period_scope(trial.group)
        if scope and (scope.claims_errata or trial.is_plain):
            scopes[scope].append(trial)
    return [finding for scope, own in scopes.items() for finding in _infer(scope, own)]


def _period(trial: JudgedTrial) -> int:
    return trial.trial.point.period or 0


def _effects(trial: JudgedTrial) -> set[Effect]:
    return {effect for attempt in trial.unexplained for effect in attempt.effects}


def _infer(scope: PeriodScope, trials: Trials) -> list[Finding]:
    due = [
        trial
        for trial in trials
        if trial.is_plain
        and _period(trial)
        and trial.group.fields.get("reload") != "linux"
        and any(attempt.expected for attempt in trial.tries)
    ]
    counters = {trial.trial.point.counter for trial in due if trial.recurs}
    evidence = [trial for trial in due if trial.trial.point.counter in counters]
    rule = _fit(evidence) if evidence else None
    if rule is None:
        return []

    align = rule.align[-1]
    limit = Limit(-(-rule.minimum[-1] // align) * align, align)
    short, unaligned = [], []
    for trial in filter(lambda each: each.recurs, trials):
        periods = parse_series(trial.trial.fields.get("armed", "")) or [_period(trial)]
        if min(periods) < rule.minimum[-1]:
            short.append(trial)
        elif any(period % align for period in periods):
            unaligned.append(trial)
    sound = sum(not trial.recurs for trial in evidence)
    kinds = [
        ("min-period", rule.minimum, rule.minimum[-1], "below", short),
        ("period-align", rule.align, rule.align[0], "that are not multiples of", unaligned),
    ]
    findings = []
    for kind, values, value, which, found in kinds:
        if not found:
            continue
        effects = (
            set.union(*map(_effects, found))
            if kind == "period-align"
            else set.intersection(*map(_effects, found))
        )
        what = " or ".join(word for effect, word in _WORDS.items() if effect in effects) or "wrong"
        text = f"Periods {which} {name_span(values)} give {what} {scope.signals}, {on_counters(found)}."
        tested = len(set(map(_period, found)))
        why = f"{len(found)} trials at {tested} such periods deviate, and {sound} other trials do not."
        findings.append(Finding(kind, value, text, found, if_inexact(values), why, scope.name, limit))
    return findings


def _fit(trials: Trials) -> _Rule | None:
    """Of the rules that cover every deviation: the fewest misses, then the fewest parts."""
    wrong: dict[int, set[Effect]] = defaultdict(set)
    for trial in filter(lambda each: each.recurs, trials):
        wrong[_period(trial)] |= _effects(trial)
    tested = sorted(set(map(_period, trials)))
    clean = [_period(trial) for trial in trials if not trial.recurs]
    ranks: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for align in (1 << bit for bit in range(tested[-1].bit_length())):
        minimum = 1 + max((period for period in wrong if period % align == 0), default=0)
        misses = sum(period < minimum or period % align > 0 for period in clean)
        if misses < len(clean) and misses * _TRIALS_FOR_A_MISS <= len(trials) - len(clean) + misses:
            ranks[misses, (minimum > 1) + (align > 1)].append((align, minimum))
    if not ranks:
        return None
    best = ranks[min(ranks)]
    align, minimum = best[0]
    aligns = range(align, best[-1][0] + 1) if align > 1 else range(1, 2)
    least = _least_period(wrong, tested, minimum, align)
    return _Rule(least, aligns) if len(wrong) >= _LEAST_PERIODS or (align == len(least) == 1) else None


def _least_period(wrong: dict[int, set[Effect]], tested: Sequence[int], minimum: int, align: int) -> range:
    """An unaligned period deviates anyway, so it shows a minimum only by deviating in another way."""
    usual = wrong[max(wrong)]
    unusual = [period for period, effects in wrong.items() if effects - usual]
    if align > 1 and unusual:
        misses = sum(period < max(unusual) for period in tested) + 1 - len(unusual)
        if minimum - 1 <= max(unusual) < tested[-1] and misses * _TRIALS_FOR_A_MISS <= len(unusual):
            minimum, align = max(unusual) + 1, 1
    if minimum == 1:
        return range(1, 2)
    return range(minimum, min(period for period in tested if period >= minimum and period % align == 0) + 1)
