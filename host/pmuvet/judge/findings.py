"""Infers the rule behind recurring deviations."""

from collections import defaultdict
from collections.abc import Sequence

from pmuvet.fields import format_numbers
from pmuvet.judge import netburst
from pmuvet.judge.model import Finding, JudgedTrial
from pmuvet.log.model import Check, Core


def counter_faults(trials: Sequence[JudgedTrial], core: Core) -> list[Finding]:
    """Faults that decide whether a counter counts at all, and so spoil every experiment on it."""
    faults = _dead_counters(trials, core)
    if core.is_netburst:
        dead = {str(fault.value) for fault in faults}
        faults += _stuck_mode([trial for trial in trials if trial.trial.point.counter not in dead])
    return faults


def other_findings(trials: Sequence[JudgedTrial]) -> list[Finding]:
    """What is left once errata and counter faults have had their share."""
    overcounts: dict[range, list[JudgedTrial]] = defaultdict(list)
    rest: dict[Check, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if not trial.unexplained:
            continue
        excess, *others = {attempt.excess for attempt in trial.unexplained}
        if excess and excess[0] > 0 and not others and trial.deviating == trial.total:
            overcounts[excess].append(trial)
        else:
            rest[trial.check].append(trial)
    findings = [_overcount(excess, found) for excess, found in overcounts.items()]
    return findings + [_unexplained(check, found) for check, found in rest.items()]


def name_counters(trials: Sequence[JudgedTrial]) -> str:
    counters = {trial.trial.point.counter for trial in trials}
    general = format_numbers(sorted(int(counter) for counter in counters if counter.isdigit()))
    return ",".join(filter(None, [general, *sorted(name for name in counters if not name.isdigit())]))


def _dead_counters(trials: Sequence[JudgedTrial], core: Core) -> list[Finding]:
    by_counter: dict[str, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        by_counter[trial.trial.point.counter].append(trial)
    live_gates = {(trial.trial.point.mode, trial.trial.point.sibling) for trial in trials if trial.counted}

    live_events = {trial.group.event for trial in trials if trial.counted}

    findings = []
    for counter, own in by_counter.items():
        if any(trial.counted or trial.trial.totals["seen"] for trial in own):
            continue
        # The event could be at fault, unless another counter counted it.
        silent = [
            trial.trial.point
            for trial in own
            if trial.recurs and trial.counted is False and trial.group.event in live_events
        ]
        if core.is_netburst:
            # The mode could be at fault, unless another counter counted under the same conditions.
            silent = [point for point in silent if (point.mode, point.sibling) in live_gates]
        if silent:
            value = int(counter) if counter.isdigit() else counter
            users = own + [t for t in trials if any(counter == each.counter for each in t.group.companions)]
            spoilt = [trial for trial in dict.fromkeys(users) if trial.recurs or not trial.valid]
            findings.append(Finding("dead-counter", value, f"Counter {counter} never counts.", spoilt))
    return findings


def _stuck_mode(trials: Sequence[JudgedTrial]) -> list[Finding]:
    evidence = {
        (trial.trial.point.sibling, trial.counted)
        for trial in trials
        if trial.decides and trial.counted is not None and _shows_its_mode(trial)
    }
    fitting = [
        mode
        for mode in netburst.MODES
        if all(netburst.mode_counts(mode, sibling) in (counted, None) for sibling, counted in evidence)
    ]
    # A lone counter that never counts may as well be dead.
    ambiguous = fitting == ["none"] and len({trial.trial.point.counter for trial in trials}) == 1
    if len(fitting) != 1 or ambiguous:
        return []
    (mode,) = fitting
    wrong = [
        trial
        for trial in trials
        if trial.recurs
        and (
            trial.group.companions or _is_due(trial) != netburst.mode_counts(mode, trial.trial.point.sibling)
        )
    ]
    value = netburst.MODES.index(mode)
    text = f"Every active-thread mode acts as {value} ({mode})."
    return [Finding("stuck-mode", value, text, wrong)] if wrong else []


def _is_due(trial: JudgedTrial) -> bool | None:
    return netburst.mode_counts(trial.trial.point.mode, trial.trial.point.sibling)


def _shows_its_mode(trial: JudgedTrial) -> bool:
    """A stray count says nothing about the mode, and nor does a zero where there was nothing to count."""
    if trial.counted != _is_due(trial):
        return trial.recurs
    return bool(trial.counted) or trial.group.fields.get("counts", "unknown") not in ("zero", "unknown")


def _overcount(excess: range, trials: list[JudgedTrial]) -> Finding:
    value = excess[len(excess) // 2]
    where = f"in every window, on counters {name_counters(trials)}"
    if len(excess) == 1:
        return Finding("overcount", value, f"Exactly {value:+} {where}.", trials)
    text = f"About {value:+} ({excess[0]}..{excess[-1]}: no fixed counter to compare with) {where}."
    return Finding("overcount", value, text, trials, excess)


def _unexplained(check: Check, trials: list[JudgedTrial]) -> Finding:
    text = (
        f"No model explains {len(trials)} of the trials of {check.id}, on counters {name_counters(trials)}."
    )
    return Finding("unexplained", None, text, trials)
