"""Whether an event stays exact whatever befalls a program, and how late its interrupts come."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pmuvet.judge.methods.method import marked_wrong
from pmuvet.judge.model import Analysis, Decision, Figure, JudgedTrial, Trials, Verdict
from pmuvet.judge.skips import left_to_other_runner, why_skipped
from pmuvet.kernels.declarations import special_kernels
from pmuvet.log.model import Check
from pmuvet.measures.tries import Effect, Try, direction

REPLAY = "replay"
"""The method's name. Passes allow it nothing that sound chips do: to a replay, that is a fault too."""
LOCK_MAP, LOCK_MAP_OFF = "SpecLockMap", "SpecLockMap, turned off"
_PLAIN, _CALLS, TICKS, OVERFLOWS = "plain code", "system calls", "timer interrupts", "overflows"
_TRAPS, _LOCKS = ("page faults", TICKS), ("locks", "contended locks", LOCK_MAP)
_FEWEST_TICKS = 10
_ALLOWANCE_STEP = 100
"""The least that rr allows any chip."""
_MOST_BINS = 6


def _by_test(trials: Iterable[JudgedTrial]) -> defaultdict[str, list[JudgedTrial]]:
    tests = defaultdict(list)
    for trial in trials:
        tests[trial.group.name].append(trial)
    return tests


def _counts_something_else(trials: Trials) -> bool:
    """An event of unknown meaning is taken for conditional branches, until plain code shows otherwise."""
    return any(
        each.group.judges("assumed") and all(a.observed != a.expected for a in each.tries)
        for each in _by_test(trials)[_PLAIN]
    )


def _calls(trial: JudgedTrial) -> int:
    kernel = special_kernels().get(trial.kernel)
    return kernel.per_turn.get("far", 0) * (trial.trial.point.turns or 0) if kernel else 0


def _cost_of_a_call(trials: Trials) -> int:
    """No manual says in which ring SYSCALL and SYSRET retire. Either will do, if it is always the same."""
    costs: Counter[float] = Counter()
    for trial in filter(_calls, _by_test(trials)[_CALLS]):
        if trial.group.fields.get("counts") != "conditional":
            for attempt in trial.tries:
                costs[(attempt.deviation or 0) / _calls(trial)] += attempt.times
    usual = max(costs, key=costs.__getitem__, default=0)
    return int(usual) if usual in (-1, 1) else 0


def _expecting(trial: JudgedTrial, more: int) -> JudgedTrial:
    def revise(attempt: Try) -> Try:
        if attempt.expected is None or attempt.deviation is None:
            return attempt
        deviation = attempt.deviation - more
        numbers = attempt.times, attempt.numbers, attempt.expected + more, attempt.observed
        return Try(*numbers, deviation, direction(deviation))

    return trial.revised(revise)


def mark(trials: Trials) -> Iterator[JudgedTrial]:
    if _counts_something_else(trials):
        own = (each for each in trials if each.group.judges("assumed"))
        yield from (
            each.revised(lambda a: Try(a.times, a.numbers, None, a.observed, None, frozenset()))
            for each in own
        )
        return
    if cost := _cost_of_a_call(trials):
        yield from (_expecting(each, cost * _calls(each)) for each in trials if _calls(each))
    for trial in _by_test(trials)[OVERFLOWS]:
        if trial.trial.totals["late"] == trial.total:
            yield marked_wrong(trial, trial.tries)


def compare(trial: JudgedTrial, attempt: Try) -> str | None:
    if Effect.WRONG not in attempt.effects or not trial.skids:
        return None
    return f"the interrupt had not come {min(trial.skids):,} events after the overflow, when the loop ended"


def explain(trials: Trials) -> Iterator[JudgedTrial]:
    """An excess under interrupts is known of sound chips, and one under locks is SpecLockMap's."""
    tests = _by_test(trials)
    known = [*_TRAPS, *(_LOCKS if any(each.recurs for each in tests[LOCK_MAP]) else ())]
    is_plain_exact = not any(each.recurs for each in tests[_PLAIN])
    for trial in (each for name in known for each in tests[name] if is_plain_exact):
        if trial.group.name in _LOCKS or trial.group.fields.get("counts") != "conditional":
            yield trial.revised(lambda a: a._replace(explained=a.recurs and _is_high(a)))


def _is_high(attempt: Try) -> bool:
    """Interrupts that fall in the short window lower the slope."""
    return attempt.effects == {Effect.MORE} or all(excess >= 0 for _, excess in attempt.windows or [(0, -1)])


def obstacle(check: Check, trials: Trials) -> Decision | None:
    tests = _by_test(trials)
    if not all(each.has_expectation for each in tests[_PLAIN]):
        reason = "It does not count conditional branches, and pmuvet does not know what it should count."
    elif skipped := [g for g in check.own_groups if g.role != "probe" and left_to_other_runner([g])]:
        reason = f"The test of {skipped[0].name} did not run. {why_skipped(skipped)}"
    elif missing := [name for name in (_PLAIN, _CALLS, *_TRAPS, _LOCKS[0], OVERFLOWS) if not tests[name]]:
        reason = f"The test of {missing[0]} did not run."
    elif (ticks := _total(tests[TICKS], "ticks")) < _FEWEST_TICKS:
        reason = f"Only {ticks} timer interrupts fell in the loop, which is too few to show anything."
    elif late := _total(tests[OVERFLOWS], "late"):
        reason = f"{late} interrupts came only after the loop had ended, so the greatest skid is not known."
    else:
        return None
    return Decision(Verdict.INCONCLUSIVE, reason)


def _total(trials: Trials, key: str) -> int:
    return sum(each.trial.totals[key] for each in trials)


def _skids(trials: Trials) -> Counter[int]:
    skids: Counter[int] = Counter()
    for trial in (each.trial for each in trials if each.has_expectation):
        for position, times in trial.positions.items():
            skids[max(position - (trial.point.period or 0), 0)] += times
    return skids


def _bins(skids: Counter[int]) -> list[tuple[int, int, int]]:
    """The least and the greatest skid of each of a few bins of one width, and its interrupts."""
    least = min(skids, default=0)
    width = (max(skids, default=0) - least) // _MOST_BINS + 1
    bins: dict[int, list[int]] = defaultdict(list)
    for skid in sorted(skids):
        bins[(skid - least) // width].append(skid)
    return [(own[0], own[-1], sum(skids[each] for each in own)) for own in bins.values()]


def _test(name: str, trials: Trials) -> dict[str, Any]:
    return {
        "name": name,
        "fails": any(each.recurs for each in trials),
        "deviating": sum(each.deviating for each in trials),
        "tries": sum(each.total for each in trials),
    }


def describe(trials: Trials) -> Analysis:
    tests = _by_test(each for each in trials if each.has_expectation)
    results = [_test(name, own) for name, own in tests.items()]
    overflows = tests[OVERFLOWS]
    skids, late = _skids(overflows), _total(overflows, "late")
    greatest, bins = max(skids, default=None), _bins(skids)
    allowance = None if greatest is None or late else (2 * greatest // _ALLOWANCE_STEP + 1) * _ALLOWANCE_STEP
    data = {
        "tests": results,
        "ticks": _total(tests[TICKS], "ticks"),
        "shortest_period": min((each.trial.point.period or 0 for each in overflows), default=None),
        "interrupts": skids.total(),
        "late": late,
        "max_skid": greatest,
        "allowance": allowance,
        "skids": [dict(zip(("least", "most", "interrupts"), each, strict=True)) for each in bins],
    }
    rows = [[each["name"], str(each["deviating"]), str(each["tries"])] for each in results]
    figures = [Figure(["test", "deviating", "tries"], rows, numeric=2)] if rows else []
    if greatest is None:
        return Analysis("No skid was measured.", figures, data)
    rows = [[f"{least}..{most}", str(times)] for least, most, times in bins]
    events = f"{'over ' * bool(late)}{greatest:,} event{'s' * (greatest != 1)}"
    text = f"The greatest skid of {skids.total():,} interrupts is {events}."
    return Analysis(text, [*figures, Figure(["skid", "interrupts"], rows, numeric=1)], data)
