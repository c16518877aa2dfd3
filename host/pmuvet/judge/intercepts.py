"""Tells what a window costs from what a counter gets wrong (docs/verdicts.md)."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pmuvet.judge.model import JudgedTrial, Try
from pmuvet.measures.count import WINDOW_COST
from pmuvet.measures.tries import direction

_CONDITIONS = ("event", "kernel", "gate")


def judge_intercepts(trials: Sequence[JudgedTrial], steady: bool) -> None:
    """Takes a core's trials. `steady` says that its counters must agree on a window's cost."""
    alike: dict[tuple[object, ...], list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if trial.decides and trial.measure.counts_events:
            alike[_conditions(trial)].append(trial)
    # Where a rule reports a constant excess, it need not keep an erratum from being decided by its slopes.
    has_rule = any(trial.is_plain for own in alike.values() for trial in own)
    for own in alike.values():
        witness, cost = _agreed_cost(own) if steady else (None, None)
        for trial in own:
            spared = has_rule and trial.check.kind == "erratum" and not trial.group.judges("intercept")
            for attempt in trial.tries:
                if attempt.deviation:
                    _direct(trial, attempt, cost)
                elif attempt.intercept is not None and not spared:
                    _judge(trial, attempt, cost)
            if witness and any(
                attempt.excess and attempt.intercept in WINDOW_COST for attempt in trial.tries
            ):
                trial.reference = witness


def likely_cost(trial: JudgedTrial) -> int:
    """If both MSR writes act at the same point of their execution, one of the two lies in the window."""
    group = trial.group
    return int(group.fields.get("counts", "instructions") == "instructions" and trial.stays_in_its_ring)


def _conditions(trial: JudgedTrial) -> tuple[object, ...]:
    point = trial.trial.point
    fields = map(trial.group.fields.get, _CONDITIONS)
    return *fields, trial.group.event, trial.group.ring, point.thread, point.sibling


def _agreed_cost(trials: Sequence[JudgedTrial]) -> tuple[str | None, int | None]:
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


def _judge(trial: JudgedTrial, attempt: Try, cost: int | None) -> None:
    """For a try with the exact slope."""
    intercept, costs = attempt.intercept or 0, WINDOW_COST if cost is None else range(cost, cost + 1)
    if intercept in costs:
        return
    attempt.excess = range(intercept - costs[-1], intercept - costs[0] + 1)
    attempt.deviation = intercept - (likely_cost(trial) if cost is None else cost)
    attempt.observed = (attempt.expected or 0) + attempt.deviation
    attempt.out_by = attempt.deviation, attempt.deviation
    attempt.effects = direction(attempt.deviation)


def _direct(trial: JudgedTrial, attempt: Try, cost: int | None) -> None:
    """A wrong slope has the direction of the window that is further out: a high short one lowers it."""
    attempt.out_by = _out_by(trial, attempt, cost)
    if attempt.out_by:
        attempt.effects = direction(max(attempt.out_by, key=lambda excess: (abs(excess), excess)))
    elif attempt.expected == 0:
        attempt.effects = direction(1)


def _out_by(trial: JudgedTrial, attempt: Try, cost: int | None) -> tuple[int, ...]:
    """By the declared counts, or else by a try that has the exact slope."""
    if attempt.windows:
        return tuple(excess - (likely_cost(trial) if cost is None else cost) for _, excess in attempt.windows)
    exact = (each for each in trial.tries if each.deviation == 0 and each.expected == attempt.expected)
    usual = max(exact, key=lambda each: each.times, default=None)
    return tuple(a - b for a, b in zip(attempt.numbers[:2], usual.numbers, strict=False)) if usual else ()
