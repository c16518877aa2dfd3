"""Reads the trials of the checks that are made of scans, after the passes (docs/tools.md)."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from pmuvet.judge.model import Decision, Trials, Verdict
from pmuvet.judge.passes.exits import note_exits
from pmuvet.judge.positive_controls import SeenCounting
from pmuvet.judge.survey.cells import CONTROL, trials_by_event
from pmuvet.judge.survey.classes import judge_events
from pmuvet.judge.survey.counted import Counted
from pmuvet.judge.survey.metric_classes import judge_metrics
from pmuvet.judge.survey.opcodes import judge_opcodes
from pmuvet.judge.survey.snippet import judge_snippet
from pmuvet.judge.survey_results import Survey
from pmuvet.log.model import Check, Core

KINDS: dict[str, Callable[[Check, Iterable[Counted], Core], tuple[Decision, Survey]]] = {
    "survey": judge_events,
    "opcodes": judge_opcodes,
    "measure": judge_snippet,
    "metrics": judge_metrics,
}


def judge_scans(check: Check, trials: Trials, seen: SeenCounting, core: Core) -> tuple[Decision, Survey]:
    """Each event's record stands alone, so a log that is cut short keeps what it has."""
    working = {counter for _, counter in seen}
    controls = [
        each for each in trials if each.group.name == CONTROL and each.trial.point.counter not in working
    ]
    silent = {each.trial.point.counter for each in controls if each.deviating}
    events = (
        Counted(event, own, working, silent)
        for event, own in trials_by_event(check, core, trials)
        if "control" not in event.fields
    )
    decision, survey = KINDS[check.kind](check, events, core)
    decision = replace(decision, reason=decision.reason + note_exits(trials))
    for counter in sorted({each.trial.point.counter for each in controls if each.recurs}, reverse=True):
        decision = Decision(Verdict.VIOLATED, f"Counter {counter} never counts. {decision.reason}")
    if check.problems:
        verdict = Verdict.VIOLATED if decision.verdict == Verdict.VIOLATED else Verdict.INCONCLUSIVE
        share = f"{len(check.scans.events)} of its {check.scans.planned} records of events"
        decision = Decision(verdict, f"The log has only {share} ({check.problems[0]}). {decision.reason}")
    return decision, survey
