"""Decides a check from its trials."""

from collections.abc import Callable, Sequence

from pmuvet.judge.erratum import Faults, decide_erratum
from pmuvet.judge.methods import METHODS
from pmuvet.judge.model import Decision, JudgedTrial, Verdict
from pmuvet.judge.tries import untried
from pmuvet.log.model import Check

_SKIPS = {
    "cpu": "It is not for this processor.",
    "smt": "It needs SMT, which is off or absent.",
    "no-smt": "It needs SMT to be off.",
    "pebs": "It needs PEBS, which is not usable here.",
    "anythread": "It needs AnyThread, which this processor lacks.",
    "smi-count": "It needs a count of SMIs, which this processor lacks.",
}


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


def _rule(check: Check, trials: Sequence[JudgedTrial], faults: Faults) -> Decision:
    valid = [trial for trial in trials if trial.valid and trial.decides and trial.group.role != "probe"]
    total = sum(trial.total for trial in valid)
    deviating = sum(trial.deviating for trial in valid)
    if recurring := sum(trial.recurs for trial in valid):
        where = f"{recurring} of {len(valid)} trials"
        return Decision(Verdict.VIOLATED, f"A deviation recurs in {where} ({deviating} of {total} tries).")
    if decision := untried(check, trials):
        return decision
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


_KINDS: dict[str, Callable[[Check, Sequence[JudgedTrial], Faults], Decision]] = {
    "rule": _rule,
    "erratum": decide_erratum,
}
