"""report.html: one file, with no script and nothing to fetch."""

import re
from collections.abc import Sequence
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
from pmuvet.report.page.heat import heat_map, metric_map
from pmuvet.report.page.plots import plots
from pmuvet.report.page.recipe import recipe
from pmuvet.report.page.sections import cards, sections
from pmuvet.report.words import machine, survey_text, wording
from pmuvet.report.words.advice import next_step
from pmuvet.report.words.companions import registers
from pmuvet.report.words.fleet import matrix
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
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    environment.globals |= {
        "machine": machine,
        "wording": wording,
        "survey": survey_text,
        "metric_map": metric_map,
        "metrics_by_gravity": metrics_by_gravity,
        "shares": shares(),
        "show_value": show,
        "signs": _SIGNS,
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
    return environment.get_template("page.html")


def write_page(runs: Sequence[Run], path: Path) -> None:
    groups = sum(len(judged.check.groups) for run in runs for judged in run.checks)
    rows = max(min(_ROWS // (groups + 1), _MOST_ROWS), 1)
    parts = _template().generate(runs=runs, deviations=list_deviations(runs), cards=partial(cards, rows=rows))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(parts)
