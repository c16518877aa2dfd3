"""Decides a check from its trials."""

from collections.abc import Callable, Mapping, Sequence

from pmuvet.judge.methods import METHODS
from pmuvet.judge.model import Decision, Effect, Finding, JudgedTrial, Try, Verdict
from pmuvet.judge.statistics import SIGNIFICANCE, fisher_greater
from pmuvet.log.model import Check

Faults = Mapping[JudgedTrial, Finding]
"""The trials that an established counter fault spoils."""

_SKIPS = {
    "cpu": "It is not for this processor.",
    "smt": "It needs SMT, which is off or absent.",
    "no-smt": "It needs SMT to be off.",
    "pebs": "It needs PEBS, which is not usable here.",
    "anythread": "It needs AnyThread, which this processor lacks.",
}
_PREDICTED = {"more": {Effect.MORE}, "fewer": {Effect.FEWER}, "any": set(Effect)}


def decide(check: Check, trials: Sequence[JudgedTrial], faults: Faults) -> Decision:
    """Also marks the tries that a reproduced erratum explains."""
    if check.problems:
        return Decision(Verdict.INCONCLUSIVE, f"Its records are incomplete ({check.problems[0]}).")
    groups = check.groups.values()
    if "skip" in check.fields or not any(group.should_run for group in groups):
        skips = [
            part["skip"] for part in (check.fields, *(group.fields for group in groups)) if "skip" in part
        ]
        reason = _SKIPS.get(skips[0], f"It needs {skips[0]}.") if skips else "No counter here can run it."
        return Decision(Verdict.NOT_APPLICABLE, check.fields.get("applies", reason))
    if check.method and check.method not in METHODS:
        return Decision(Verdict.INCONCLUSIVE, f"This version lacks the method {check.method}.")
    method = _KINDS.get(check.kind)
    if method is None:
        return Decision(Verdict.INCONCLUSIVE, f"This version cannot judge a check of kind {check.kind}.")
    return method(check, trials, faults)


def _untried(check: Check, trials: Sequence[JudgedTrial]) -> Decision | None:
    tried = {trial.group for trial in trials if trial.valid and trial.decides}
    for group in check.groups.values():
        if group.should_run and group.role != "probe" and group not in tried:
            return Decision(Verdict.INCONCLUSIVE, f"The group '{group.name}' has no valid try.")
    return None


def _rule(check: Check, trials: Sequence[JudgedTrial], faults: Faults) -> Decision:
    valid = [trial for trial in trials if trial.valid and trial.decides and trial.group.role != "probe"]
    total = sum(trial.total for trial in valid)
    deviating = sum(trial.deviating for trial in valid)
    if recurring := sum(trial.recurs for trial in valid):
        where = f"{recurring} of {len(valid)} trials"
        return Decision(Verdict.VIOLATED, f"A deviation recurs in {where} ({deviating} of {total} tries).")
    if untried := _untried(check, trials):
        return untried
    if not (check.method and valid) and not any(
        attempt.deviation is not None or trial.group.judges("nonzero")
        for trial in valid
        for attempt in trial.tries
    ):
        if all(trial.group.judges("nothing") for trial in valid):
            return Decision(Verdict.NOT_APPLICABLE, "It only measures; set `expect` to get a verdict.")
        return Decision(Verdict.INCONCLUSIVE, "No trial says what it expects.")
    if deviating:
        return Decision(Verdict.HOLDS, f"No deviation recurs in {total} tries ({deviating} sporadic).")
    return Decision(Verdict.HOLDS, f"All {total} tries in {len(valid)} trials are as expected.")


def _erratum(check: Check, trials: Sequence[JudgedTrial], faults: Faults) -> Decision:
    for trial in trials:
        if fault := faults.get(trial):
            return Decision(Verdict.INCONCLUSIVE, f"Another fault spoils its trials: {fault.text}")
    if untried := _untried(check, trials):
        return untried
    triggers, controls, workarounds = (_tries(trials, role) for role in ("trigger", "control", "workaround"))
    if not triggers:
        return Decision(Verdict.NOT_APPLICABLE, "Its trigger cannot run here.")
    if not controls:
        return Decision(Verdict.INCONCLUSIVE, "None of its controls can run here.")

    predicted = _PREDICTED.get(check.fields.get("predicts", "any"), set())
    hits = [attempt for attempt in triggers if attempt.effects and attempt.effects <= predicted]
    tally = f"{_times(hits)} of {_times(triggers)} trigger tries deviate as predicted"
    if not any(attempt.recurs for attempt in hits) or _times(hits) < 2:
        return Decision(Verdict.NOT_REPRODUCED, f"{tally}; a rarer fault could still hide.")
    for trial in trials:
        if trial.group.role in ("control", "workaround") and trial.recurs:
            culprit = f"the {trial.group.role} '{trial.group.name}'"
            return Decision(Verdict.CONTRADICTED, f"{tally}, but {culprit} deviates too.")

    strays = _times([attempt for attempt in controls if attempt.effects])
    p_value = fisher_greater(_times(hits), _times(triggers), strays, _times(controls))
    tally += f", against {strays} of {_times(controls)} control tries"
    if p_value >= SIGNIFICANCE:
        reason = (
            f"{tally}: not significant (Fisher's exact test, p = {p_value:.2g}, not below {SIGNIFICANCE})."
        )
        return Decision(Verdict.INCONCLUSIVE, reason, p_value)
    for attempt in hits:
        attempt.explained = True
    reason = f"{tally} (Fisher's exact test, p < {SIGNIFICANCE})."
    if workarounds:
        reason += f" The workaround holds in {_times(workarounds)} tries."
    return Decision(Verdict.REPRODUCED, reason, p_value)


def _tries(trials: Sequence[JudgedTrial], role: str) -> list[Try]:
    return [
        attempt for trial in trials if trial.decides and trial.group.role == role for attempt in trial.tries
    ]


def _times(tries: Sequence[Try]) -> int:
    return sum(attempt.times for attempt in tries)


_KINDS: dict[str, Callable[[Check, Sequence[JudgedTrial], Faults], Decision]] = {
    "rule": _rule,
    "erratum": _erratum,
}
