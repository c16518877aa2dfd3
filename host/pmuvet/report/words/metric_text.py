"""Metrics in report.json and the terminal."""

import textwrap
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.padding import Padding

from pmuvet.judge.survey.obstacles import some_of
from pmuvet.judge.survey_results import METRIC_CLASSES, JudgedMetric, Survey
from pmuvet.metrics.answers import shares
from pmuvet.report.words.widgets import add_row, new_table, plain

_MOST_SHOWN, _LONGEST_FORMULA = 30, 400


def metric_json(metric: JudgedMetric, core: str | None) -> dict[str, Any]:
    return {
        "name": metric.name,
        "class": metric.category,
        "kernels": metric.kernels,
        "core": core,
        "table": metric.table,
        "formula": metric.formula,
        "answer": metric.answer,
        "fault": metric.fault,
        "evidence": metric.evidence,
        "out": [miss._asdict() for miss in metric.misses],
        "values": metric.values,
    }


def metrics_by_gravity(survey: Survey) -> list[JudgedMetric]:
    return sorted(survey.metrics, key=lambda each: (METRIC_CLASSES.index(each.category), each.name.lower()))


def describe_metric(metric: JudgedMetric) -> Iterator[str]:
    yield metric.evidence
    if metric.category == "wrong":
        yield f"Wrong on: {some_of(metric.kernels)}."
        yield f"Formula: {textwrap.shorten(metric.formula, _LONGEST_FORMULA)}"


def metric_lines(survey: Survey) -> Iterator[RenderableType]:
    metrics = metrics_by_gravity(survey)
    yield plain(f"From {', '.join(dict.fromkeys(each.table for each in metrics))}.")
    is_short = len(metrics) <= _MOST_SHOWN // 2
    shown = [each for each in metrics if is_short or each.category in ("wrong", "unusable")][:_MOST_SHOWN]
    for metric in shown:
        yield plain(f"{metric.name}  {metric.category}", "bold red" if metric.category == "wrong" else "bold")
        yield from (Padding.indent(plain(line), 4) for line in describe_metric(metric))
    if rest := len(metrics) - len(shown):
        yield plain(f"The page has {'the other' if shown else 'all'} {rest} metrics.")
    first_level = [each.name for each in shares() if not each.parent and not each.is_optional]
    for label in dict.fromkeys(each.table for each in survey.trees):
        yield plain(
            f"Top-down shares, by the formulas of {label}. "
            "The bottleneck that each kernel is meant to have is a guess, and is not judged."
        )
        table = new_table(
            "kernel", "meant for", *(name.replace("speculation", "spec.") for name in first_level)
        )
        for tree in (each for each in survey.trees if each.table == label):
            add_row(
                table,
                tree.kernel,
                tree.meant,
                *(f"{tree.shares[name]:.0%}" for name in first_level),
            )
        yield table
