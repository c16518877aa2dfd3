"""Compares each try with what was expected of it."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from pmuvet.judge.model import Decision, JudgedTrial, Verdict
from pmuvet.log.causes import describe_cause
from pmuvet.log.model import Check, Core, Group, Trial
from pmuvet.measures import MEASURES
from pmuvet.processors import netburst
from pmuvet.processors.facts import Facts

_REASONS = {
    "smi": "SMIs came",
    "gap": "windows ran long, as they do when SMIs come",
    "sibling": "the sibling left its state, as it does when an SMI wakes it",
    "exit": "exits to the hypervisor made its windows run long",
}


def measure_trials(check: Check, core: Core, among: Container[Trial] | None = None) -> list[JudgedTrial]:
    facts = core.facts
    return [
        measure_trial(check, facts, group, trial)
        for group in check.groups.values()
        for trial in group.trials.values()
        if among is None or trial in among
    ]


def name_causes(causes: Iterable[str]) -> str:
    """Why there is no valid try."""
    return " and ".join(
        _REASONS.get(each, f"its tries were invalid because of {describe_cause(each)}") for each in causes
    )


def unreadable(check: Check) -> Decision | None:
    """Why its trials cannot be judged at all."""
    if check.problems:
        return Decision(Verdict.INCONCLUSIVE, f"Its records are incomplete ({check.problems[0]}).")
    for group in check.groups.values():
        if group.should_run and group.measure not in MEASURES:
            reason = f"This version lacks the measure {group.measure}, which the group '{group.name}' uses."
            return Decision(Verdict.INCONCLUSIVE, reason)
    return None


def untried(check: Check, trials: Sequence[JudgedTrial]) -> Decision | None:
    tried = {trial.group for trial in trials if trial.valid and trial.decides}
    for group in check.own_groups:
        if group.should_run and group.role != "probe" and not group.is_guess and group not in tried:
            causes = Counter[str]()
            for trial in group.trials.values():
                causes += trial.invalid
            why = name_causes(causes)
            reason = f"The group '{group.name}' has no valid try{f': {why}' if why else ''}."
            if any((trial.fault or "").startswith("msr:") for trial in group.trials.values()):
                reason += " An MSR raised #GP; to expect that, use `refuses` in a script."
            elif "unlearnt" in causes:
                reason += " If your own experiment expects no PEBS record, use a script."
            return Decision(Verdict.INCONCLUSIVE, reason)
    return None


def measure_trial(check: Check, facts: Facts, group: Group, trial: Trial) -> JudgedTrial:
    point, measure = trial.point, MEASURES[group.measure]
    gated = facts.has_thread_modes and netburst.mode_counts(point.mode, point.sibling) is False
    tries = tuple(measure.judge(group, trial, gated))
    counted = measure.counted(trial) if tries else None
    decides = not group.is_guess and point.counter not in facts.ignored_counters
    return JudgedTrial(check, group, trial, tries, counted, decides)
