"""Surveys in report.json and the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from pmuvet.judge.fitness import Fitness, fitnesses
from pmuvet.judge.model import Run
from pmuvet.judge.survey.counted import tidy
from pmuvet.judge.survey_results import CLASSES, REFUSED, JudgedEvent, Measured, Miscounted, Survey
from pmuvet.report.words.metric_text import metric_json, metric_lines
from pmuvet.report.words.widgets import add_row, new_table, plain

Json = dict[str, Any]
_MOST_SHOWN = 40


def survey_json(run: Run) -> Json:
    """A run's keys for those kinds of survey that it has."""
    kinds: dict[str, list[tuple[str | None, Survey]]] = defaultdict(list)
    for judged, survey in run.surveys:
        kinds[judged.check.kind].append((judged.core.fields.get("name"), survey))
    document: Json = {}
    if own := kinds["metrics"]:
        document["metrics"] = [metric_json(each, core) for core, survey in own for each in survey.metrics]
        document["top_down"] = [
            each._asdict() | {"core": core} for core, survey in own for each in survey.trees
        ]
    if own := kinds["survey"] or kinds["metrics"]:
        tested = {each.event.line: each for each in fitnesses(run.checks)}
        document["events"] = (
            _event(event, core, tested.get(event.line)) for core, survey in own for event in survey.events
        )
    if own := kinds["opcodes"]:
        forms = [(core, form) for core, survey in own for form in survey.forms]
        document["opcodes"] = {
            "forms": len({form.code for _, form in forms if form.counts}),
            "miscounted": [
                each._asdict() | {"core": core} for core, survey in own for each in survey.miscounted
            ],
            "skipped": [
                {"form": f.text, "reason": f.skipped, "core": core} for core, f in forms if f.skipped
            ],
            "counts": [
                {"form": f.text, "code": f.code, "core": core} | f.counts for core, f in forms if f.counts
            ],
        }
    if own := kinds["measure"]:
        document["measured"] = [
            each._asdict() | {"core": core} for core, survey in own for each in survey.measured
        ]
    return document


def _event(event: JudgedEvent, core: str | None, fitness: Fitness | None) -> Json:
    return {
        "name": event.name,
        "class": event.category,
        "quantity": event.quantity,
        "core": core,
        "line": event.line,
        "evidence": event.evidence,
        "formula": event.formula,
        "spread": event.spread,
        "errata": event.errata,
        "replay": bool(fitness and fitness.is_fit),
        "max_skid": fitness.tests.analysis.data.get("max_skid") if fitness else None,
        "out": [miss._asdict() for miss in event.misses],
        "tests": [test._asdict() for test in event.tests],
        "per_turn": per_turn(event),
    }


def per_turn(event: JudgedEvent) -> dict[str, float]:
    """By kernel: the middle try."""
    return {
        each.item.name: tidy(each.counts[len(each.counts) // 2] / each.item.turns) for each in event.readings
    }


def evidence(event: JudgedEvent) -> str:
    return " ".join([event.evidence, *(test.text for test in event.tests if test.result != "holds")])


def by_gravity(survey: Survey) -> list[JudgedEvent]:
    return sorted(survey.events, key=lambda event: (not event.is_faulty, CLASSES.index(event.category)))


def by_mnemonic(survey: Survey) -> list[tuple[str, str, str, list[Miscounted]]]:
    """The mnemonic, the event, how it is out, and the forms."""
    groups: dict[tuple[str, str, str], list[Miscounted]] = defaultdict(list)
    for each in survey.miscounted:
        groups[each.mnemonic, each.event, f"{each.observed:g}, not {each.expected}"].append(each)
    return [(*key, forms) for key, forms in groups.items()]


def skipped_forms(survey: Survey) -> list[str]:
    reasons = Counter(form.skipped for form in survey.forms if form.skipped)
    return [f"{number} skipped because {reason}." for reason, number in reasons.most_common()]


def describe_measured(each: Measured) -> tuple[str, str, str]:
    """Its count, what was expected, and a remark."""
    if each.per_run is None:
        return "-", "-", each.refusal
    least, most = each.spread or (0, 0)
    expected = "-" if each.expected is None else str(each.expected)
    return f"{each.per_run:g}", expected, (f"from {least:g} to {most:g}" if least != most else "")


def survey_lines(survey: Survey) -> Iterator[RenderableType]:
    if survey.metrics:
        yield from metric_lines(survey)
    elif survey.events:
        yield from _event_lines(survey)
    if rows := by_mnemonic(survey):
        table = new_table("mnemonic", "event", "counts", "forms", "such as")
        for mnemonic, event, counts, forms in rows[:_MOST_SHOWN]:
            add_row(table, mnemonic, event, counts, len(forms), forms[0].form, alarming=True)
        yield table
    yield from map(plain, skipped_forms(survey))
    if survey.measured:
        table = new_table("event", "per run", "expected", "")
        for each in survey.measured:
            add_row(table, each.event, *describe_measured(each))
        yield table


def _event_lines(survey: Survey) -> Iterator[RenderableType]:
    events = by_gravity(survey)
    # Among few events, even those with nothing to show are worth their line.
    telling = [
        each for each in events if each.category not in ("silent", REFUSED) or len(events) <= _MOST_SHOWN
    ]
    for event in telling[:_MOST_SHOWN]:
        style = "bold red" if event.is_faulty else "bold"
        yield plain(event.name, style) + plain(f"  {event.category}", style)
        if event.category != "exact" or event.is_faulty:
            yield plain(f"    {evidence(event)}")
    if rest := len(events) - len(telling[:_MOST_SHOWN]):
        yield plain(f"The page has the other {rest} events.")
