"""What the page shows of each check, and what it folds away."""

import heapq
from dataclasses import dataclass

from pmuvet.judge.model import JudgedCheck, JudgedTrial, Run, Verdict
from pmuvet.log.model import Group
from pmuvet.report.words import wording
from pmuvet.report.words.headlines import limit_conclusion
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.widgets import span

_STATES = {
    "recurring": "",
    "invalid": ", and a trial has no valid try",
    "undecided": ", for a cause that is not settled",
    "sporadic": ", too rarely to tell from chance",
    "explained": ", for a known cause",
    "clean": "",
}
"""A trial's states, the gravest first, with what each adds to its group's tally."""
_ROLES = ("trigger", "control", "workaround", "rule", "probe")
_SETTINGS = ("measure", "kernel", "ring", "gate", "write", "reload", "limit", "unmask", "prime", "steps")
_MOST_OPEN = 3
_CLEAN = (Verdict.HOLDS, Verdict.NOT_REPRODUCED)


@dataclass(frozen=True)
class Section:
    judged: JudgedCheck
    number: int
    is_brief: bool
    """The table of verdicts only names it."""
    is_open: bool


def sections(run: Run) -> list[Section]:
    """The gravest come first. The first few failures are open, as are surveys and all of a short run."""
    ran = [
        each
        for each in wording.by_gravity(run)
        if each.trials or each.survey or each.decision.verdict != Verdict.NOT_APPLICABLE
    ]
    is_short, expected = len(ran) <= _MOST_OPEN, run.expected_failures
    wrong = (each for each in ran if each.decision.verdict in (Verdict.VIOLATED, Verdict.CONTRADICTED))
    opened = [each for each in wrong if each not in expected][:_MOST_OPEN]

    def section(number: int, judged: JudgedCheck) -> Section:
        in_full = is_short or bool(judged.survey)
        has_more = in_full or limit_conclusion(judged) or remarks(run, judged)
        is_brief = judged.decision.verdict in _CLEAN and not has_more
        return Section(judged, number, is_brief, in_full or judged in opened)

    return [section(number, judged) for number, judged in enumerate(ran, 1)]


@dataclass(frozen=True)
class Card:
    """One group of a check."""

    group: Group
    trials: list[JudgedTrial]
    telling: list[JudgedTrial]
    """The gravest first."""

    @property
    def settings(self) -> str:
        text = ", ".join(f"{key} {self.group.fields[key]}" for key in _SETTINGS if key in self.group.fields)
        return f"{text}; moved from ring 0" if self.group.was_moved else text

    @property
    def role(self) -> str:
        return {"rule": "", "probe": "probe, which sets no verdict"}.get(self.group.role, self.group.role)

    @property
    def state(self) -> str:
        return _STATES[self.telling[0].state]

    @property
    def periods(self) -> str:
        return span(trial.trial.point.period for trial in self.trials)


def cards(judged: JudgedCheck, rows: int) -> tuple[list[Card], list[Card]]:
    """Those to show, and those to fold away. An erratum's clean controls are evidence, and stay in view."""
    by_group: dict[Group, list[JudgedTrial]] = {}
    for trial in judged.shown:
        by_group.setdefault(trial.group, []).append(trial)
    ranks = {state: rank for rank, state in enumerate(_STATES)}
    found = [
        Card(group, trials, heapq.nsmallest(rows, trials, key=lambda trial: ranks[trial.state]))
        for group, trials in by_group.items()
    ]
    found.sort(key=lambda card: (*_ROLES, card.group.role).index(card.group.role))
    clean = [card for card in found if card.telling[0].state == "clean"]
    if judged.check.kind == "erratum" or len(clean) == len(found):
        return found, []
    return [card for card in found if card.telling[0].state != "clean"], clean
