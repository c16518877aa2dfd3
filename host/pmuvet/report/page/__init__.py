"""report.html: one file, with no script and nothing to fetch."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup

from pmuvet.base.errors import printable
from pmuvet.findings.deviations import list_deviations
from pmuvet.judge.model import JudgedCheck, JudgedTrial, Run, Verdict
from pmuvet.metrics.answers import shares
from pmuvet.metrics.values import show
from pmuvet.report.forms.finding_files import deviation_entry
from pmuvet.report.page.cpu_map import sockets
from pmuvet.report.page.heat import MOST_ROWS, heat_map, metric_map
from pmuvet.report.page.plots import plots
from pmuvet.report.page.recipe import recipe
from pmuvet.report.page.sections import cards, sections
from pmuvet.report.words import machine, survey_text, wording
from pmuvet.report.words.advice import next_step
from pmuvet.report.words.companions import registers
from pmuvet.report.words.fleet import MOST_IN_FULL, Outline, cohorts, history, latest, matrix
from pmuvet.report.words.headlines import DEVIATING, describe_deviation, describe_evidence, headline
from pmuvet.report.words.metric_text import metrics_by_gravity
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.repeat import repeat_command
from pmuvet.report.words.standing import describe_standing
from pmuvet.report.words.warnings import in_brief, warnings

_SIGNS = {
    Verdict.VIOLATED: "\N{HEAVY BALLOT X}",
    Verdict.CONTRADICTED: "\N{NOT EQUAL TO}",
    Verdict.INCONCLUSIVE: "?",
    Verdict.REPRODUCED: "\N{BLACK UP-POINTING TRIANGLE}",
    Verdict.NOT_REPRODUCED: "\N{WHITE CIRCLE}",
    Verdict.HOLDS: "\N{CHECK MARK}",
    Verdict.NOT_APPLICABLE: "\N{EN DASH}",
}
_ROWS = 1200
"""In the tables of one page, shared among its groups. trials.csv has all."""
_MOST_ROWS = 24
_MOST_COHORTS = 100
_MOST_TURNS = 1000
_JOINED = 1000
"""A survey's article has too many pieces to write one by one, and is too long to hold."""


def _culprits(judged: JudgedCheck) -> list[JudgedTrial]:
    return [trial for trial in judged.shown if trial.recurs]


def _finalize(value: object) -> str:
    """Control characters are no more text in a page than in a terminal."""
    if isinstance(value, Markup):  # A macro's output, whose line ends are the template's.
        return Markup("\n".join(map(printable, value.split("\n"))))
    return "" if value is None else printable(value)


def _with_code(text: str) -> Markup:
    """What stands between backquotes is a script's line, or a key of a check file."""
    parts = re.split(r"`([^`]*)`", printable(text))
    return Markup().join(
        Markup("<code>%s</code>") % part if at % 2 else part for at, part in enumerate(parts)
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    environment.filters["as_written"] = Markup
    environment.filters["ranks"] = lambda items: {item: rank for rank, item in enumerate(items)}
    environment.globals |= {
        "machine": machine,
        "wording": wording,
        "survey": survey_text,
        "metric_map": metric_map,
        "metrics_by_gravity": metrics_by_gravity,
        "shares": shares(),
        "show_value": show,
        "signs": _SIGNS,
        "most_heat_rows": MOST_ROWS,
        "headline": headline,
        "describe_evidence": describe_evidence,
        "describe_deviation": describe_deviation,
        "deviating_verdicts": DEVIATING,
        "sections": sections,
        "describe_standing": describe_standing,
        "remarks": remarks,
        "recipe": recipe,
        "deviation_entry": deviation_entry,
        "culprits": _culprits,
        "next_step": next_step,
        **{
            each.__name__: each
            for each in (plots, matrix, registers, repeat_command, warnings, in_brief, sockets, heat_map)
        },
    }
    return environment


def run_article(run: Run, among: int) -> Iterator[str]:
    """Its part of a page that has so many runs."""
    groups = among * sum(len(judged.check.groups) for judged in run.checks)
    rows = max(min(_ROWS // (groups + 1), _MOST_ROWS), 1)
    pieces = (
        _templates()
        .get_template("run.html")
        .stream(
            run=run,
            anchor=run.anchor,
            is_alone=among == 1,
            is_among_few=among < MOST_IN_FULL,
            deviations=list_deviations([run]),
            cards=partial(cards, rows=rows),
        )
    )
    pieces.enable_buffering(_JOINED)
    yield from pieces


def write_page(runs: Sequence[tuple[Outline, Iterable[str] | None]], path: Path) -> None:
    """Each run comes with what `run_article` gives for it, if the page is to show it in full."""
    outlines = [each for each, _ in runs]
    current = latest(outlines)
    groups = cohorts(current)
    written = {each.anchor: article for each, article in runs if article is not None}
    in_order = dict.fromkeys([*(each.anchor for group in groups for each in group.members), *written])
    parts = (
        _templates()
        .get_template("page.html")
        .generate(
            runs=outlines,
            machines=len(current),
            groups=groups,
            turns=history(outlines),
            articles={anchor: written[anchor] for anchor in in_order if anchor in written},
            most_rows=_MOST_COHORTS,
            most_turns=_MOST_TURNS,
        )
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(parts)
