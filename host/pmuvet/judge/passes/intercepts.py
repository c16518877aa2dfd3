"""Tells what a window costs from what a counter gets wrong (docs/verdicts.md)."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from pmuvet.judge.model import Context, JudgedTrial, Trials
from pmuvet.measures.count import WINDOW_COST
from pmuvet.measures.tries import Try, direction

_CONDITIONS = ("event", "gate")


def judge_intercepts(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    alike: dict[tuple[object, ...], list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if trial.decides and trial.measure.counts_events:
            alike[_conditions(trial)].append(trial)
    # Where a rule reports a constant excess, it need not keep an erratum from being decided by its slopes.
    has_rule = any(trial.is_plain for own in alike.values() for trial in own)
    must_agree = not context.core.facts.varies_at_enabling
    for own in alike.values():
        witness, cost = _agreed_cost(own) if must_agree else (None, None)
        for trial in own:
            spared = has_rule and trial.check.kind == "erratum" and not trial.group.judges("intercept")
            judged = trial.revised(functools.partial(_judged, trial, cost, spared))
            if witness and any(each.excess and each.intercept in WINDOW_COST for each in judged.tries):
                judged = replace(judged, reference=witness)
            if judged is not trial:
                yield judged


def likely_cost(trial: JudgedTrial) -> int:
    """If both MSR writes act at the same point of their execution, one of the two lies in the window."""
    group = trial.group
    return int(group.fields.get("counts", "instructions") == "instructions" and trial.stays_in_its_ring)


def _conditions(trial: JudgedTrial) -> tuple[object, ...]:
    point = trial.trial.point
    fields = map(trial.group.fields.get, _CONDITIONS)
    is_cell = trial.trial.item is not None  # Under Linux, a scan's batch has other readings in its window.
    return *fields, trial.kernel, trial.group.event, trial.group.ring, point.thread, point.sibling, is_cell


def _agreed_cost(trials: Trials) -> tuple[str | None, int | None]:
    """A fixed counter's, or else that of most counters; and a counter that has it. Triggers vote last."""
    for voters in [trial for trial in trials if trial.group.role != "trigger"], trials:
        seen: dict[str, Counter[int]] = defaultdict(Counter)
        for trial in voters:
            for attempt in trial.tries:
                if attempt.intercept is not None and attempt.intercept in WINDOW_COST:
                    seen[trial.trial.point.counter][attempt.intercept] += attempt.times
        if not seen:
            continue
        likely = likely_cost(trials[0])
        usual = {counter: _most_common(costs, likely) for counter, costs in seen.items()}
        votes = {counter: cost for counter, cost in usual.items() if counter.startswith("f")} or usual
        cost = _most_common(Counter(votes.values()), likely)
        return next(counter for counter in votes if votes[counter] == cost), cost
    return None, None


def _most_common(costs: Counter[int], likely: int) -> int:
    return max(costs, key=lambda cost: (costs[cost], -abs(cost - likely)))


def _judged(trial: JudgedTrial, cost: int | None, spared: bool, attempt: Try) -> Try:
    if attempt.deviation:
        return _directed(trial, attempt, cost)
    intercept, costs = attempt.intercept, WINDOW_COST if cost is None else range(cost, cost + 1)
    if intercept is None or spared or intercept in costs:
        return attempt
    deviation = intercept - (likely_cost(trial) if cost is None else cost)
    return attempt._replace(
        excess=range(intercept - costs[-1], intercept - costs[0] + 1),
        deviation=deviation,
        observed=(attempt.expected or 0) + deviation,
        out_by=(deviation, deviation),
        effects=direction(deviation),
    )


def _directed(trial: JudgedTrial, attempt: Try, cost: int | None) -> Try:
    """A wrong slope has the direction of the window that is further out: a high short one lowers it."""
    if out_by := _out_by(trial, attempt, cost):
        furthest = max(out_by, key=lambda excess: (abs(excess), excess))
        return attempt._replace(out_by=out_by, effects=direction(furthest))
    return attempt._replace(effects=direction(1)) if attempt.expected == 0 else attempt


def _out_by(trial: JudgedTrial, attempt: Try, cost: int | None) -> tuple[int, ...]:
    """By the declared counts, or else by a try that has the exact slope."""
    if attempt.windows:
        return tuple(excess - (likely_cost(trial) if cost is None else cost) for _, excess in attempt.windows)
    exact = (each for each in trial.tries if each.deviation == 0 and each.expected == attempt.expected)
    usual = max(exact, key=lambda each: each.times, default=None)
    return tuple(a - b for a, b in zip(attempt.numbers[:2], usual.numbers, strict=False)) if usual else ()
