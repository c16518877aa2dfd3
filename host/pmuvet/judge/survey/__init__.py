"""Reads the trials of the checks that are made of scans, after the passes (docs/tools.md)."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from pmuvet.judge.model import Decision, JudgedTrial, Trials, Verdict
from pmuvet.judge.passes.exits import note_exits
from pmuvet.judge.positive_controls import SeenCounting
from pmuvet.judge.survey.cells import CONTROL
from pmuvet.judge.survey.classes import judge_events
from pmuvet.judge.survey.counted import Counted
from pmuvet.judge.survey.metric_classes import judge_metrics
from pmuvet.judge.survey.opcodes import judge_opcodes
from pmuvet.judge.survey.snippet import judge_snippet
from pmuvet.judge.survey_results import Survey
from pmuvet.log.model import Check, Core

KINDS: dict[str, Callable[[list[Counted], Core], tuple[Decision, Survey]]] = {
    "survey": judge_events,
    "opcodes": judge_opcodes,
    "measure": judge_snippet,
    "metrics": judge_events,
}


def judge_scans(check: Check, trials: Trials, seen: SeenCounting, core: Core) -> tuple[Decision, Survey]:
    """Each event's record stands alone, so a log that is cut short keeps what it has."""
    by_line: dict[int, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        by_line[trial.trial.line].append(trial)
    working = {counter for _, counter in seen}
    controls = [
        each for each in trials if each.group.name == CONTROL and each.trial.point.counter not in working
    ]
    silent = {each.trial.point.counter for each in controls if each.deviating}
    events = [
        Counted(event, by_line[event.line], working, silent)
        for event in check.scans.events
        if "control" not in event.fields
    ]
    decision, survey = KINDS[check.kind](events, core)
    if check.kind == "metrics":
        decision, survey = judge_metrics(check, events, decision, survey, core)
    decision = replace(decision, reason=decision.reason + note_exits(trials))
    for counter in sorted({each.trial.point.counter for each in controls if each.recurs}, reverse=True):
        decision = Decision(Verdict.VIOLATED, f"Counter {counter} never counts. {decision.reason}")
    if check.problems:
        verdict = Verdict.VIOLATED if decision.verdict == Verdict.VIOLATED else Verdict.INCONCLUSIVE
        share = f"{len(check.scans.events)} of its {check.scans.planned} records of events"
        decision = Decision(verdict, f"The log has only {share} ({check.problems[0]}). {decision.reason}")
    return decision, survey
