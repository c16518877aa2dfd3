"""report.html: one file, with no script and nothing to fetch."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from pmuvet.judge.model import JudgedCheck, JudgedTrial, Run, Verdict
from pmuvet.log.model import Group
from pmuvet.report import machine, survey, wording
from pmuvet.report.advice import next_step
from pmuvet.report.events import registers
from pmuvet.report.fleet import matrix
from pmuvet.report.outline import gist
from pmuvet.report.page.heat import heat_map
from pmuvet.report.page.plots import plots
from pmuvet.report.page.recipe import recipe
from pmuvet.report.page.topology import sockets
from pmuvet.report.remarks import remarks
from pmuvet.report.repeat import repeat_command
from pmuvet.report.standing import describe_standing
from pmuvet.report.warnings import in_brief, warnings
from pmuvet.report.widgets import printable, span

_SIGNS = {
    Verdict.VIOLATED: "\N{HEAVY BALLOT X}",
    Verdict.CONTRADICTED: "\N{NOT EQUAL TO}",
    Verdict.INCONCLUSIVE: "?",
    Verdict.REPRODUCED: "\N{BLACK UP-POINTING TRIANGLE}",
    Verdict.NOT_REPRODUCED: "\N{WHITE CIRCLE}",
    Verdict.HOLDS: "\N{CHECK MARK}",
    Verdict.NOT_APPLICABLE: "\N{EN DASH}",
}
_STATES = ("recurring", "invalid", "undecided", "sporadic", "explained", "clean")
_ROLES = ("trigger", "control", "workaround", "rule", "probe")
_SETTINGS = ("measure", "kernel", "ring", "gate", "write", "reload", "limit", "unmask", "prime", "steps")
_ROWS = 1200
"""In the tables of one page, shared among its groups. trials.csv has all."""
_MOST_ROWS = 24


@dataclass(frozen=True)
class _Card:
    """One group of a check."""

    group: Group
    trials: list[JudgedTrial]
    telling: list[JudgedTrial]
    """The gravest first."""

    @property
    def settings(self) -> str:
        text = ", ".join(f"{key} {self.group.fields[key]}" for key in _SETTINGS if key in self.group.fields)
        return text + "; moved from ring 0" * self.group.was_moved

    @property
    def periods(self) -> str:
        return span(trial.trial.point.period for trial in self.trials)


def _cards(judged: JudgedCheck, rows: int) -> list[_Card]:
    by_group: dict[Group, list[JudgedTrial]] = {}
    for trial in judged.shown:
        by_group.setdefault(trial.group, []).append(trial)
    ranks: dict[JudgedTrial, int] = {}
    for alike in judged.alike:
        ranks |= dict.fromkeys(alike, _STATES.index(alike[0].state))
    cards = [
        _Card(group, trials, heapq.nsmallest(rows, trials, key=ranks.__getitem__))
        for group, trials in by_group.items()
    ]
    return sorted(cards, key=lambda card: (*_ROLES, card.group.role).index(card.group.role))


def _culprits(judged: JudgedCheck) -> list[JudgedTrial]:
    return judged.where(lambda trial: trial.recurs and trial.check is judged.check)


def _finalize(value: object) -> str:
    """Control characters are no more text in a page than in a terminal."""
    if isinstance(value, Markup):  # A macro's output, whose line ends are the template's.
        return Markup("\n".join(map(printable, value.split("\n"))))
    return "" if value is None else printable(value)


def write_page(runs: Sequence[Run], path: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    groups = sum(len(judged.check.groups) for run in runs for judged in run.checks)
    rows = max(min(_ROWS // (groups + 1), _MOST_ROWS), 1)
    environment.globals |= {
        "machine": machine,
        "wording": wording,
        "survey": survey,
        "signs": _SIGNS,
        "gist": gist,
        "describe_standing": describe_standing,
        "remarks": remarks,
        "recipe": recipe,
        "culprits": _culprits,
        "next_step": next_step,
        "cards": lambda judged: _cards(judged, rows),
        **{
            each.__name__: each
            for each in (plots, matrix, registers, repeat_command, warnings, in_brief, sockets, heat_map)
        },
    }
    with path.open("w", encoding="utf-8") as file:
        file.writelines(environment.get_template("page.html").generate(runs=runs))
