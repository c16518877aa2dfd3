"""A constant excess in every window, and a drift of one count in every N."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from pmuvet.judge.inference.phrases import if_inexact, name_span, on_counters
from pmuvet.judge.model import Finding, JudgedTrial
from pmuvet.judge.passes.intercepts import likely_cost
from pmuvet.measures.count import WINDOW_COST, WRITE_COST
from pmuvet.measures.tries import Try

_UNBOUNDED = 1 << 62
_TRIES_FOR_AN_OUTLIER = 50
_SLOPE_SLACK = 2
"""Either window can hold one drifted count more or less than its share."""


def overcounts(trials: Sequence[JudgedTrial]) -> list[Finding]:
    counts = [trial for trial in trials if trial.measure.counts_events]
    alike: dict[range, list[JudgedTrial]] = defaultdict(list)
    for trial in filter(lambda each: each.recurs and each.deviating == each.total, counts):
        excesses: Counter[range | None] = Counter()
        for attempt in trial.tries:
            excesses[attempt.excess] += attempt.times
        excess, times = excesses.most_common(1)[0]
        if excess and excess[0] > 0 and times >= max(trial.total - 1, min(trial.total, 2)):
            alike[excess].append(trial)
    explained = {trial for found in alike.values() for trial in found}
    varied = {(t.group, t.trial.point.counter) for t in counts if t.recurs and t not in explained}
    findings = []
    for excess, found in alike.items():
        if any(t.group.role != "trigger" and (t.group, t.trial.point.counter) not in varied for t in found):
            own = [_with_excess(trial, excess) for trial in found]
            findings.append(
                _overcount(
                    excess,
                    own,
                    f"In {len(own)} trials the loop is counted exactly, and the window adds this much.",
                )
            )
    return _merged(findings)


def _with_excess(trial: JudgedTrial, excess: range) -> JudgedTrial:
    """A try with any other is a stray."""
    return trial.revised(lambda attempt: attempt._replace(recurs=attempt.recurs and attempt.excess == excess))


def _merged(findings: Sequence[Finding]) -> list[Finding]:
    """Windows differ in cost, so one excess shows as several ranges where no counter gives that cost."""
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.bounds is not None, -len(each.trials))):
        same = next((each for each in merged if each.value in (finding.bounds or ())), None)
        if same:
            same.trials.extend(finding.trials)
        else:
            merged.append(finding)
    return merged


def _overcount(excess: range, trials: list[JudgedTrial], evidence: str) -> Finding:
    value = excess[len(excess) // 2] - likely_cost(trials[0]) * (len(excess) > 1)
    size = f"Exactly {value:+}"
    if len(excess) > 1:
        size = f"About {value:+} (anywhere in {name_span(excess)}, with no sound counter to compare with)"
    text = f"{size} in every window, {on_counters(trials)}."
    return Finding("overcount", value, text, trials, if_inexact(excess), evidence)


def drift(trials: Sequence[JudgedTrial]) -> list[Finding]:
    """With a constant excess beside it, if the writes' own cost does not fit."""
    counting = [
        t for t in trials if t.measure.counts_events and t.group.fields.get("counts") == "instructions"
    ]
    known = [
        t
        for t in counting
        if t.is_plain and t.stays_in_its_ring and t.tries[0].windows and t.tries[0].expected
    ]
    drifting = {
        t.trial.point.counter for t in known if any(a.recurs and a.intercept is None for a in t.tries)
    }
    evidence = [trial for trial in known if trial.trial.point.counter in drifting]
    if not evidence:
        return []
    tries = [attempt for trial in evidence for attempt in trial.tries]
    costs = _write_costs([trial for trial in known if trial.trial.point.counter not in drifting])
    shortest = min(attempt.windows[0] for attempt in tries)[1]
    for constants in costs, *(range(c, c + 1) for c in (shortest, shortest - 1) if c > costs[-1]):
        if fits := [fit for constant in constants if (fit := _fit(tries, constant))]:
            break
    else:
        return []

    values = range(min(fit[0] for fit in fits), max(fit[-1] for fit in fits) + 1)
    found = [trial for trial in counting if trial.deviating and _has_slope(trial, values)]
    if not any(trial.recurs for trial in found):
        return []
    found = [_with_drift(trial, values) for trial in found]
    kernels = " and ".join(sorted({trial.group.fields.get("kernel", "?") for trial in evidence}))
    text = f"One extra count in every {name_span(values)} instructions, {on_counters(evidence)}."
    lengths = [due for attempt in tries for due, _ in attempt.windows]
    why = f"It fits windows of {min(lengths):,} to {max(lengths):,} instructions in the kernels {kernels}."
    findings = [Finding("drift", values[len(values) // 2], text, found, if_inexact(values), why)]
    if constants != costs:
        excess = range(constants[0] - costs[-1], constants[0] - costs[0] + 1)
        findings.append(
            _overcount(excess, found, "Each window has this much left over once the drift is taken off.")
        )
    return findings


def _with_drift(trial: JudgedTrial, values: range) -> JudgedTrial:
    """Each deviation that the drift accounts for recurs, and no other."""
    return trial.revised(lambda a: a._replace(recurs=bool(a.effects) and _fits(trial, a, values)))


def _write_costs(sound: Sequence[JudgedTrial]) -> range:
    fixed = (trial for trial in sound if trial.trial.point.counter.startswith("f"))
    usual = Counter(attempt.intercept for trial in fixed for attempt in trial.tries).most_common(1)
    cost = usual[0][0] if usual else None
    return range(cost, cost + 1) if cost is not None and cost in WINDOW_COST else WINDOW_COST


def _periods(attempt: Try, constant: int) -> range:
    """The values of N that could have given this try, wherever in its cycle the drift began."""
    low, high = 1, _UNBOUNDED
    for due, excess in attempt.windows:
        extra = excess - constant
        if extra < 0:
            return range(0)
        low = max(low, due // (extra + 1) + 1)
        if extra > 1:
            high = min(high, (due + WRITE_COST[-1] - 1) // (extra - 1))
    return range(low, high + 1)


def _fit(tries: Sequence[Try], constant: int) -> range | None:
    """The values on which all tries agree, but for an outlier."""
    edges: Counter[int] = Counter()
    for attempt in tries:
        if values := _periods(attempt, constant):
            edges[values.start] += attempt.times
            edges[values.stop] -= attempt.times
    best, most, agreeing = range(0), 0, 0
    for start, stop in pairwise(sorted(edges)):
        agreeing += edges[start]
        if agreeing > most:
            best, most = range(start, stop), agreeing
    total = sum(attempt.times for attempt in tries)
    agreed = most >= max(total - 1 - total // _TRIES_FOR_AN_OUTLIER, 2)
    return best if agreed and best[-1] < _UNBOUNDED else None


def _has_slope(trial: JudgedTrial, values: range) -> bool:
    fitting = sum(attempt.times for attempt in trial.tries if _fits(trial, attempt, values))
    return fitting >= max(trial.total - 1, 1)


def _fits(trial: JudgedTrial, attempt: Try, values: range) -> bool:
    if not attempt.expected or attempt.deviation is None:
        return False
    slack = _SLOPE_SLACK * trial.trial.pieces
    return attempt.expected / values[-1] - slack <= attempt.deviation <= attempt.expected / values[0] + slack
