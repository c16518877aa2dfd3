"""Judges the checks that are made of scans (docs/tools.md)."""

from collections.abc import Callable

from pmuvet.judge.model import Decision, Verdict
from pmuvet.judge.survey.events import judge_events
from pmuvet.judge.survey.opcodes import judge_opcodes
from pmuvet.judge.survey.snippet import judge_snippet
from pmuvet.judge.surveyed import Survey
from pmuvet.log.model import Check
from pmuvet.log.scans import Scans

KINDS: dict[str, Callable[[Scans], tuple[Decision, Survey]]] = {
    "survey": judge_events,
    "opcodes": judge_opcodes,
    "measure": judge_snippet,
}


def judge_scans(check: Check) -> tuple[Decision, Survey | None]:
    """Each event's record stands alone, so a log that is cut short keeps what it has."""
    try:
        decision, survey = KINDS[check.kind](check.scans)
    except (KeyError, ValueError, IndexError, ZeroDivisionError):
        return Decision(Verdict.INCONCLUSIVE, "Its records have a missing or bad field."), None
    if check.problems:
        verdict = Verdict.VIOLATED if decision.verdict == Verdict.VIOLATED else Verdict.INCONCLUSIVE
        share = f"{len(check.scans.events)} of its {check.scans.planned} records of events"
        decision = Decision(verdict, f"The log has only {share} ({check.problems[0]}). {decision.reason}")
    return decision, survey
