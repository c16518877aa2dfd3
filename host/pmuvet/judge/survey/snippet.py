"""What one run of a snippet counts: the difference between two kernels that hold it more and less often."""

from collections.abc import Iterable
from statistics import median

from pmuvet.judge.model import Decision, Verdict
from pmuvet.judge.passes.known import note_known
from pmuvet.judge.survey.counted import Counted, tidy
from pmuvet.judge.survey.dues import depends_on_operands
from pmuvet.judge.survey.obstacles import is_wrong, refusal, trouble, undecided
from pmuvet.judge.survey_results import Measured, Survey
from pmuvet.kernels.quantities import value_of
from pmuvet.log.model import Check, Core


def judge_snippet(_: Check, counted: Iterable[Counted], core: Core) -> tuple[Decision, Survey]:
    events = sorted(counted, key=lambda each: each.record.order)
    survey = Survey(measured=[_measured(each) for each in events])
    trials = [trial for event in events for trial in event.trials]
    known = note_known(trials, core)
    if wrong := [trial.group.event for trial in trials if is_wrong(trial, core)]:
        return Decision(Verdict.VIOLATED, f"Not as expected: {', '.join(wrong)}.{known}"), survey
    if missing := [each.event for each in survey.measured if each.per_run is None]:
        return Decision(Verdict.INCONCLUSIVE, f"There is no count of {', '.join(missing)}."), survey
    if why := undecided(trials):
        return Decision(Verdict.INCONCLUSIVE, why), survey
    unsure = [
        each.event
        for event, each in zip(events, survey.measured, strict=True)
        if depends_on_operands(event.record.fields.get("quantity", ""))
        and each.expected not in (None, each.per_run)
    ]
    if unsure:
        why = "A denormal operand can cause that, so the counter may be right"
        return Decision(Verdict.NOT_APPLICABLE, f"Not as expected: {', '.join(unsure)}. {why}."), survey
    if any(each.expected is not None for each in survey.measured):
        return Decision(Verdict.HOLDS, f"Each count that could be worked out is as expected.{known}"), survey
    return Decision(Verdict.NOT_APPLICABLE, "It only measures, since the right counts are not known."), survey


def _measured(event: Counted) -> Measured:
    record = event.record
    found = next(
        ((scan.items[1], cells) for scan, cells in record.scans if scan.items[-1].baseline == 0), None
    )
    if not found:
        return Measured(record.name, None, refusal=refusal(record.fields.get("skip", "counter")))
    item, (few, many, *_) = found
    if failed := next((cell for cell in (few, many) if len(cell.counts) < 2), None):
        return Measured(record.name, None, refusal=f"The snippet gave no count: {trouble(failed)}.")
    if event.never_counted:
        return Measured(record.name, None, refusal=event.never_counted)
    spread = min(many.counts) - max(few.counts), max(many.counts) - min(few.counts)
    return Measured(
        record.name,
        tidy((median(many.counts) - median(few.counts)) / item.turns),
        (tidy(spread[0] / item.turns), tidy(spread[1] / item.turns)),
        value_of(record.fields.get("quantity", ""), item.declared),
    )
