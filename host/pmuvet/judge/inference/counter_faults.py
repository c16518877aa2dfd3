"""Faults that decide whether a counter counts at all, and so disturb every experiment on it."""

from collections import defaultdict
from collections.abc import Sequence

from pmuvet.judge.inference.phrases import on_counters
from pmuvet.judge.model import Finding, JudgedTrial
from pmuvet.log.model import Core
from pmuvet.log.scans import ANY_COUNTER
from pmuvet.processors import netburst


def counter_faults(trials: Sequence[JudgedTrial], core: Core) -> list[Finding]:
    faults = _dead_counters([trial for trial in trials if trial.trial.point.counter != ANY_COUNTER], core)
    if core.facts.has_thread_modes:
        dead = {str(fault.value) for fault in faults}
        faults += _stuck_mode([trial for trial in trials if trial.trial.point.counter not in dead])
    return faults or _nothing_counts(trials)


def _nothing_counts(trials: Sequence[JudgedTrial]) -> list[Finding]:
    if any(t.counted or t.trial.totals["seen"] for t in trials if t.group.role != "trigger"):
        return []
    silent = [t for t in trials if t.recurs and t.counted is False]
    # One event on one counter leaves it open which of the two is at fault.
    if len({(t.trial.point.counter, t.group.event) for t in silent}) < 2:
        return []
    events = ", ".join(dict.fromkeys(trial.group.event for trial in silent))
    text = f"Nothing counts: no count ever changed, {on_counters(silent)}."
    evidence = f"Tried: {events}. A hypervisor or the machine's firmware may be withholding the counters."
    return [Finding("nothing-counts", None, text, _disturbed(trials), evidence=evidence)]


def _disturbed(trials: Sequence[JudgedTrial]) -> list[JudgedTrial]:
    return [t for t in dict.fromkeys(trials) if t.recurs or not t.valid or t.check.kind == "erratum"]


def _dead_counters(trials: Sequence[JudgedTrial], core: Core) -> list[Finding]:
    by_counter: dict[str, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        by_counter[trial.trial.point.counter].append(trial)
    live = [trial for trial in trials if trial.counted and trial.group.role != "trigger"]
    live_gates = {(trial.trial.point.mode, trial.trial.point.sibling) for trial in live}
    live_events = {trial.group.event for trial in live}

    findings = []
    for counter, own in by_counter.items():
        # An erratum's trigger can move a counter that counts nothing.
        if any(t.counted or t.trial.totals["seen"] for t in own if t.group.role != "trigger"):
            continue
        # The event could be at fault, unless another counter counted it.
        silent = [
            trial.trial.point
            for trial in own
            if trial.recurs and trial.counted is False and trial.group.event in live_events
        ]
        if core.facts.has_thread_modes:
            # The mode could be at fault, unless another counter counted under the same conditions.
            silent = [point for point in silent if (point.mode, point.sibling) in live_gates]
        if silent:
            value = int(counter) if counter.isdigit() else counter
            users = own + [
                t for t in trials if counter in (c.counter for c in t.group.companions_in(t.trial))
            ]
            evidence = "It did not change in any trial, while other counters counted the same events."
            text = f"Counter {counter} never counts."
            findings.append(Finding("dead-counter", value, text, _disturbed(users), evidence=evidence))
    return findings


def _stuck_mode(trials: Sequence[JudgedTrial]) -> list[Finding]:
    evidence = {
        (trial.trial.point.sibling, trial.counted)
        for trial in trials
        if trial.decides
        and trial.counted is not None
        and trial.group.role != "trigger"
        and _shows_its_mode(trial)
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
