"""The heat map of a survey: events or metrics by kernels."""

import math
from typing import NamedTuple

from pmuvet.judge.survey_results import Survey
from pmuvet.report.words.metric_text import metrics_by_gravity
from pmuvet.report.words.survey_text import by_gravity, per_turn

_SHADES = 5
MOST_ROWS = 500
"""A browser takes seconds to lay out more."""


class Square(NamedTuple):
    style: str
    per_turn: str


def heat_map(survey: Survey) -> tuple[list[str], dict[str, list[Square]]]:
    """The kernels, and a row for each event that counted. A shade is by the share of the row's largest."""
    kernels = sorted({each.item.name for event in survey.events for each in event.readings})
    rows: dict[str, list[Square]] = {}
    for event in by_gravity(survey):
        if len(rows) == MOST_ROWS:
            break
        own = per_turn(event)
        largest, out = max(own.values(), default=0), {miss.kernel for miss in event.misses}
        if largest > 0 or out:
            rows[event.name] = [_square(own.get(kernel), largest, kernel in out) for kernel in kernels]
    return kernels, rows


def metric_map(survey: Survey) -> tuple[list[str], list[tuple[str, list[Square]]]]:
    metrics = [each for each in metrics_by_gravity(survey) if each.values or each.misses]
    kernels = sorted({kernel for each in metrics for kernel in (*each.values, *each.kernels)})
    rows = []
    for metric in metrics:
        largest, out = max(filter(None, metric.values.values()), default=0), set(metric.kernels)
        rows.append(
            (metric.name, [_square(metric.values.get(each), largest, each in out) for each in kernels])
        )
    return kernels, rows


def _square(count: float | None, largest: float, is_out: bool) -> Square:
    if count is None:
        return Square("out" if is_out else "unrun", "no number")
    shade = math.ceil(_SHADES * count / largest) if count > 0 else 0
    return Square("out" if is_out else f"h{shade}", f"{count:g}")
