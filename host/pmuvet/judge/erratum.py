"""Decides an erratum from its triggers, controls and workaround."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pmuvet.judge.measured import untried
from pmuvet.judge.model import Decision, Finding, JudgedTrial, Rate, Verdict
from pmuvet.judge.passes.other_causes import undecided_by_other_cause
from pmuvet.judge.positive_controls import SeenCounting, never_counted, never_reloaded
from pmuvet.judge.skips import left_to_other_runner, note_skipped, why_skipped
from pmuvet.judge.statistics import CONFIDENCE, LEAST_TRIES, SIGNIFICANCE, fisher_greater, highest_rate
from pmuvet.log.model import Check, Group, Trial
from pmuvet.measures.tries import Effect, Try

Faults = Mapping[Trial, Finding]
"""The trials that an established counter fault disturbs."""

PREDICTED = {"more": {Effect.MORE}, "fewer": {Effect.FEWER}, "any": set(Effect)}
_OPEN = (Verdict.INCONCLUSIVE, Verdict.NOT_APPLICABLE)


def decide_erratum(
    check: Check, trials: Sequence[JudgedTrial], faults: Faults, seen: SeenCounting, errata: int
) -> Decision:
    """`errata` share the significance."""
    triggers = _tries(trials, "trigger")
    hits = [a for trial in _trials(trials, "trigger") for a in trial.tries if _is_predicted(trial, a)]
    decision = _skipped(check, hits) or _obstacle(check, trials, faults)
    if decision is None:
        rate = Rate(_times(hits), _times(triggers), highest_rate(_times(hits), _times(triggers)))
        decision = _compare(trials, hits, rate, errata)
        decision = _unsupported(decision.verdict, trials, hits, seen) or decision
        reason = decision.reason + _left_out(check, decision.verdict)
        decision = replace(decision, reason=reason, rate=rate, tally=(rate.hits, rate.tries))
    return decision


def explain_by_erratum(trials: Sequence[JudgedTrial], verdict: Verdict) -> Iterator[JudgedTrial]:
    """Its triggers, with what it predicts explained if it is reproduced, and undecided if it is open."""
    explained = verdict == Verdict.REPRODUCED

    def claimed(trial: JudgedTrial, attempt: Try) -> Try:
        if not _is_predicted(trial, attempt):
            return attempt
        undecided = verdict in _OPEN and (attempt.recurs or bool(attempt.other_cause))
        return attempt._replace(explained=explained, undecided=undecided, recurs=attempt.recurs or explained)

    return (trial.revised(functools.partial(claimed, trial)) for trial in _trials(trials, "trigger"))


def _is_predicted(trial: JudgedTrial, attempt: Try) -> bool:
    """A script has no direction: the line that fails is its prediction."""
    check = trial.check
    direction = "any" if trial.measure.takes_script else check.fields.get("predicts", "any")
    if not attempt.effects or not attempt.effects <= PREDICTED.get(direction, set()):
        return False
    most = check.fields.get("at_most", "")
    return not most.isdecimal() or max(map(abs, attempt.out_by or [attempt.deviation or 0])) <= int(most)


def _skipped(check: Check, hits: Sequence[Try]) -> Decision | None:
    """Where only another runner, or a machine whose firmware keeps no counter, could decide it."""
    for role, what in ("trigger", "Its trigger cannot"), ("control", "None of its controls can"):
        groups = _groups(check, role)
        if any(group.should_run for group in groups):
            continue
        if not left_to_other_runner(groups) and all(group.skip != "busy" for group in groups):
            return None
        reason = f"{what} run here. {why_skipped(groups)}"
        if hits:
            reason += f" {_times(hits)} trigger tries deviate, but without a control the cause is not known."
        return Decision(Verdict.NOT_APPLICABLE, reason)
    return None


def _obstacle(check: Check, trials: Sequence[JudgedTrial], faults: Faults) -> Decision | None:
    for trial in trials:
        if fault := faults.get(trial.trial):
            return Decision(Verdict.INCONCLUSIVE, f"Another fault disturbs its trials: {fault.text}")
    if decision := untried(check, trials):
        return decision
    if not _tries(trials, "trigger"):
        reason = f"Its trigger cannot run here. {why_skipped(_groups(check, 'trigger'))}"
        return Decision(Verdict.NOT_APPLICABLE, reason.rstrip())
    if not _tries(trials, "control"):
        return Decision(Verdict.INCONCLUSIVE, "None of its controls can run here.")
    return None


def _compare(trials: Sequence[JudgedTrial], hits: Sequence[Try], rate: Rate, errata: int) -> Decision:
    controls, workarounds = _tries(trials, "control"), _tries(trials, "workaround")
    strays = _times([attempt for attempt in controls if attempt.effects])
    p_value = fisher_greater(rate.hits, rate.tries, strays, _times(controls))
    significant = p_value * errata < SIGNIFICANCE
    recurs = any(attempt.recurs for attempt in hits) and rate.hits > 1
    tally = f"{rate.hits} of {rate.tries} trigger tries deviate as predicted"
    if not (recurs or (significant and rate.hits >= LEAST_TRIES) or rate.hits == rate.tries):
        hidden = f"a fault that strikes up to {_percent(rate.at_most)} of tries could have been missed"
        return Decision(Verdict.NOT_REPRODUCED, f"{tally}; {hidden} ({CONFIDENCE:.0%} confidence).")
    if rate.hits < rate.tries:
        tally += f" ({_percent(rate.hits / rate.tries)})"
    if culprit := _culprit(trials):
        return Decision(Verdict.CONTRADICTED, f"{tally}, but {culprit} deviates too.")

    tally += f", against {strays} of {_times(controls)} control tries"
    shared = f", corrected for {errata} errata" if errata > 1 else ""
    if not significant or rate.hits < 2:
        test = f"Fisher's exact test, p = {min(p_value * errata, 1):.2g}{shared}, not below {SIGNIFICANCE}"
        reason = f"{tally}: not significant ({test}). Use --soak for more tries."
        return Decision(Verdict.INCONCLUSIVE, reason, p_value)
    reason = f"{tally} (Fisher's exact test, p < {SIGNIFICANCE}{shared})."
    if workarounds:
        reason += f" The workaround holds in {_times(workarounds)} tries."
    return Decision(Verdict.REPRODUCED, reason, p_value)


def _culprit(trials: Sequence[JudgedTrial]) -> str | None:
    groups = (t.group for t in trials if t.group.role in ("control", "workaround") and t.recurs)
    return next((f"the {group.role} '{group.name}'" for group in groups), None)


def _unsupported(
    verdict: Verdict, trials: Sequence[JudgedTrial], hits: Sequence[Try], seen: SeenCounting
) -> Decision | None:
    """A verdict rests on the trials that came out clean, which must have been able to come out otherwise."""
    triggers = _trials(trials, "trigger")
    others = [*_trials(trials, "control"), *_trials(trials, "workaround")]
    if verdict == Verdict.REPRODUCED:
        undeclared = triggers if any(attempt.other_cause == "counts" for attempt in hits) else []
        return undecided_by_other_cause([*undeclared, *others]) or never_counted(others, seen)
    if verdict != Verdict.NOT_REPRODUCED:
        return None
    if (culprit := _culprit(trials)) and any(trial.recurs for trial in triggers):
        reason = (
            f"Its triggers deviate, but not as predicted, and {culprit} deviates too. "
            "That other fault could mask the erratum."
        )
        return Decision(Verdict.INCONCLUSIVE, reason)
    return undecided_by_other_cause(triggers) or never_counted(triggers, seen) or never_reloaded(triggers)


def _left_out(check: Check, verdict: Verdict) -> str:
    workarounds = _groups(check, "workaround") if verdict == Verdict.REPRODUCED else []
    tried = {group.name for group in workarounds if group.should_run}
    absent = [group for group in workarounds if group.skip and group.name not in tried]
    notes = (
        [" The maker does not say what triggers it, so pmuvet's trigger is a guess."]
        if "guessed" in check.fields
        else []
    ) + [
        f" The workaround '{name}' was not tried. {why_skipped(g for g in absent if g.name == name)}"
        for name in dict.fromkeys(group.name for group in absent)
    ]
    return "".join(notes) + note_skipped(check, (g for g in check.own_groups if g not in absent))


def _groups(check: Check, role: str) -> list[Group]:
    return [group for group in check.groups.values() if group.role == role]


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def _trials(trials: Sequence[JudgedTrial], role: str) -> list[JudgedTrial]:
    return [trial for trial in trials if trial.decides and trial.group.role == role]


def _tries(trials: Sequence[JudgedTrial], role: str) -> list[Try]:
    return [attempt for trial in _trials(trials, role) for attempt in trial.tries]


def _times(tries: Sequence[Try]) -> int:
    return sum(attempt.times for attempt in tries)
