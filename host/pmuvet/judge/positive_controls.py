"""Positive controls: a trial in which nothing went wrong says something only if its counter works."""

from collections.abc import Iterable, Sequence

from pmuvet.judge.model import Decision, JudgedTrial, Verdict
from pmuvet.log.scans import ANY_COUNTER
from pmuvet.measures.count import Count

SeenCounting = set[tuple[str, str]]
"""The measures and counters that were seen at work on a core."""


def seen_counting(trials: Iterable[JudgedTrial], in_scans: Iterable[str] = ()) -> SeenCounting:
    working: dict[tuple[object, str], JudgedTrial] = {}
    for trial in trials:
        if (key := (trial.group, trial.trial.point.counter)) not in working and _shows_work(trial):
            working[key] = trial
    seen = set(map(_use, working.values())) | {(Count.name, counter) for counter in in_scans}
    return seen | {(measure, ANY_COUNTER) for measure, _ in seen}


def never_counted(trials: Sequence[JudgedTrial], seen: SeenCounting) -> Decision | None:
    for trial in {(each.group, each.trial.point.counter): each for each in trials if each.tries}.values():
        if _use(trial) not in seen and not trial.group.judges("nothing"):
            counter = trial.trial.point.counter
            name = "The counter" if counter == ANY_COUNTER else f"Counter {counter}"
            lack = "was not seen to count"
            if not trial.measure.counts_events:
                lack = "never overflowed, since each period is longer than the kernel's count"
            return Decision(
                Verdict.INCONCLUSIVE, f"{name} {lack}, so the trials could not have shown a fault."
            )
    return None


def never_reloaded(trials: Sequence[JudgedTrial]) -> Decision | None:
    """Sampling tests the handler's reload, which comes to nothing once the window has closed."""
    valid = [trial for trial in trials if trial.valid]
    if valid and all(trial.measure.is_reloaded and trial.trial.is_all_late for trial in valid):
        reason = (
            "Every interrupt came after its window had closed, so no reload was tested. "
            "In your own experiment, use more `turns`."
        )
        return Decision(Verdict.INCONCLUSIVE, reason)
    return None


def unsettled(trials: Sequence[JudgedTrial]) -> Decision | None:
    """For trials without a recurring deviation."""
    if thin := [
        trial for trial in trials if trial.valid and all(a.effects and not a.known for a in trial.tries)
    ]:
        reason = (
            f"Every try of {len(thin)} of {len(trials)} trials deviates, but they are too few to tell a "
            "fault from chance. Use more `repeats`, or --soak."
        )
        return Decision(Verdict.INCONCLUSIVE, reason)
    return None


def _use(trial: JudgedTrial) -> tuple[str, str]:
    scope = trial.measure.period_scope(trial.group)
    return scope.name if scope else trial.group.measure, trial.trial.point.counter


def _shows_work(trial: JudgedTrial) -> bool:
    if trial.measure.counts_events:
        return bool(trial.counted)
    # Where nothing is expected, the log gives no number of interrupts or records.
    return any(attempt.expected != 0 or attempt.observed for attempt in trial.tries)
