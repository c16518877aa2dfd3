"""Decides a check from its trials."""

from collections import Counter
from collections.abc import Sequence

from pmuvet.judge.erratum import Faults, decide_erratum
from pmuvet.judge.measured import unreadable, untried
from pmuvet.judge.methods import METHODS
from pmuvet.judge.model import Decision, JudgedTrial, Verdict
from pmuvet.judge.passes.other_causes import undecided_by_other_cause
from pmuvet.judge.positive_controls import SeenCounting, never_counted, unsettled
from pmuvet.judge.skips import left_to_other_runner, note_skipped, why_skipped
from pmuvet.judge.statistics import SIGNIFICANCE
from pmuvet.log.model import Check, Group


def decide(
    check: Check, trials: Sequence[JudgedTrial], faults: Faults, seen: SeenCounting, errata: int
) -> Decision:
    """`seen` and `errata` are the whole core's."""
    if decision := unreadable(check):
        return decision
    groups = check.own_groups
    if "skip" in check.fields or not any(group.should_run for group in groups):
        parts: list[Check | Group] = [check, *groups]
        reason = why_skipped(parts) or "No counter here can run it."
        if not left_to_other_runner(parts):
            reason = check.fields.get("applies", reason)
        return Decision(Verdict.NOT_APPLICABLE, reason)
    if check.method and check.method not in METHODS:
        return Decision(Verdict.INCONCLUSIVE, f"This version lacks the method {check.method}.")
    for trial in trials:
        for mistake in filter(None, (trial.measure.mistake(trial.group, each) for each in trial.tries)):
            return Decision(
                Verdict.INCONCLUSIVE, f"The script of '{trial.group.name}' is at fault: {mistake}."
            )
    if check.kind == "erratum":
        return decide_erratum(check, trials, faults, seen, errata)
    if check.kind == "rule":
        return _rule(check, trials, seen)
    return Decision(Verdict.INCONCLUSIVE, f"This version cannot judge a check of kind {check.kind}.")


def _rule(check: Check, trials: Sequence[JudgedTrial], seen: SeenCounting) -> Decision:
    valid = [trial for trial in trials if trial.valid and trial.decides and trial.group.role != "probe"]
    total = sum(trial.total for trial in valid)
    sporadic = sum(attempt.times for trial in valid for attempt in trial.sporadic)
    if recurring := sum(trial.recurs for trial in valid):
        where = f"{recurring} of {len(valid)} trial{'s' * (len(valid) > 1)}"
        times = sum(attempt.times for trial in valid for attempt in trial.tries if attempt.recurs)
        test = f"{times} of {total} tries, p < {SIGNIFICANCE}"
        return Decision(Verdict.VIOLATED, f"A deviation recurs in {where} ({test}).", tally=(times, total))
    if decision := undecided_by_other_cause(valid) or untried(check, trials):
        return decision
    if not valid and (guesses := _note_guesses(trials)):
        return Decision(Verdict.NOT_APPLICABLE, guesses.strip())
    if decision := _nothing_to_judge(check, valid):
        return decision
    if check.method and (decision := METHODS[check.method].obstacle(check, [t for t in trials if t.valid])):
        return decision
    witnesses = [trial for trial in valid if trial.counted or not all(each.known for each in trial.tries)]
    if not witnesses:
        return Decision(Verdict.NOT_APPLICABLE, "None of its trials that ran can decide it.")
    if decision := unsettled(witnesses) or never_counted(witnesses, seen):
        return decision
    reason = f"All {total} tries in {len(valid)} trial{'s' * (len(valid) > 1)} are as expected."
    if total == 1:
        reason = "Its one try is as expected."
    if any(trial.deviating for trial in valid):
        reason = f"No deviation recurs in {total} tries ({sporadic} sporadic)."
    return Decision(Verdict.HOLDS, reason + _note_guesses(trials) + note_skipped(check, check.own_groups))


def _note_guesses(trials: Sequence[JudgedTrial]) -> str:
    if not (guessed := [trial for trial in trials if trial.group.is_guess and trial.valid]):
        return ""
    outside = f"{sum(each.deviating for each in guessed)} of {sum(each.total for each in guessed)} tries"
    return f" {outside} are outside their kernel's expected range, which is a guess and is not judged."


def _nothing_to_judge(check: Check, valid: Sequence[JudgedTrial]) -> Decision | None:
    if (check.method and valid) or any(
        attempt.deviation is not None or trial.group.judges("nonzero")
        for trial in valid
        for attempt in trial.tries
    ):
        return None
    if not all(trial.group.judges("nothing") for trial in valid):
        return Decision(Verdict.INCONCLUSIVE, "No trial says what it expects.")
    groups = check.own_groups
    deciding = [g for g in groups if g.role != "probe" and (check.method or not g.judges("nothing"))]
    if skipped := why_skipped(deciding):
        return Decision(Verdict.NOT_APPLICABLE, f"No group that could decide it ran. {skipped}")
    reason = "It only measures; set `expect` to get a verdict."
    if classes := Counter(filter(None, (trial.repeatability for trial in valid))):
        reason += f" Trials by repeatability: {', '.join(f'{name} {n}' for name, n in classes.items())}."
    return Decision(Verdict.NOT_APPLICABLE, reason + note_skipped(check, groups))
