"""Joins an event's survey and its tests for record and replay into one answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pmuvet.judge.methods.replay import REPLAY
from pmuvet.judge.model import Decision, JudgedCheck, Verdict
from pmuvet.judge.survey_results import JudgedEvent


class Fitness(NamedTuple):
    event: JudgedEvent
    tests: JudgedCheck

    @property
    def is_fit(self) -> bool | None:
        """None if the run does not decide it."""
        verdict = self.tests.decision.verdict
        if self.event.is_faulty or verdict == Verdict.VIOLATED:
            return False
        return True if verdict == Verdict.HOLDS else None


def fitnesses(checks: Sequence[JudgedCheck]) -> Iterator[Fitness]:
    """Of each event that has both, on each kind of core."""
    for tests in (each for each in checks if each.check.method == REPLAY):
        names = {group.fields.get("what", "").casefold() for group in tests.check.own_groups[:1]}
        for survey in (each.survey for each in checks if each.survey and each.core.label == tests.core.label):
            yield from (Fitness(event, tests) for event in survey.events if event.name.casefold() in names)


def held_to_survey(checks: list[JudgedCheck]) -> list[JudgedCheck]:
    """The tests have few kernels, so they hold only for an event that is steady on all the survey's."""
    doubted = {
        tests: Decision(
            Verdict.INCONCLUSIVE, f"Its tests hold, but its class in the survey is {event.category}."
        )
        for event, tests in fitnesses(checks)
        if tests.decision.verdict == Verdict.HOLDS and not (_is_steady(event) or event.is_faulty)
    }
    return [replace(each, decision=doubted[each]) if each in doubted else each for each in checks]


def _is_steady(event: JudgedEvent) -> bool:
    """An event with a known count `varies` only by a stray try."""
    return event.category in ("exact", "repeatable") or (event.category == "varies" and bool(event.quantity))
