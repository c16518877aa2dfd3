"""The tables under a verdict. They follow from the shape of the trials, not from the check's name."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from rich.table import Table

from pmuvet.judge.inference.phrases import name_counters
from pmuvet.judge.model import JudgedCheck, JudgedTrial
from pmuvet.measures.tries import Try
from pmuvet.report.words.disturbances import late, storms
from pmuvet.report.words.widgets import add_row, new_table, plain, span
from pmuvet.report.words.wording import describe_readings, describe_result, describe_trial

Key = TypeVar("Key", bound=Hashable)
Trials = Sequence[JudgedTrial]


def check_tables(check: JudgedCheck) -> Iterator[Table]:
    valid = sorted((trial for trial in check.shown if trial.valid), key=lambda trial: trial.group.number)
    for figure in check.analysis.figures:
        table = new_table(*figure.headings, numeric=figure.numeric)
        for cells in figure.rows:
            add_row(table, *cells)
        yield table
    if check.analysis.figures:
        valid = [trial for trial in valid if trial.unexplained and not trial.measure.counts_events]
    if check.check.kind == "erratum":
        if valid:
            yield _roles(valid)
        return
    counts: list[JudgedTrial] = []
    for trials in _split(
        (trial for trial in valid if trial.measure.counts_events), lambda t: t.group
    ).values():
        if len({trial.trial.point.mode for trial in trials}) > 1:
            yield _modes(trials)
        else:
            counts += trials
    if counts:
        yield _counts(counts)
    if interrupts := [trial for trial in valid if trial.measure.counts_overflows]:
        yield _interrupts(interrupts, check.core.facts.has_thread_modes)
    if others := [t for t in valid if not (t.measure.counts_events or t.measure.counts_overflows)]:
        yield _others(others)


def trial_table(
    trials: Trials, most: int = 8, describe: Callable[[JudgedTrial], str] = describe_result
) -> Table:
    """Single trials, with the line at which the log has each."""
    table = new_table("line", "trial", "result")
    for trial in trials[:most]:
        add_row(table, trial.trial.line, describe_trial(trial), describe(trial))
    if len(trials) > most:
        add_row(table, "", f"and {len(trials) - most} more in report.json", "")
    return table


def _split(trials: Iterable[JudgedTrial], key: Callable[[JudgedTrial], Key]) -> dict[Key, list[JudgedTrial]]:
    parts: dict[Key, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        parts[key(trial)].append(trial)
    return parts


def _tries(trials: Trials) -> list[Try]:
    return [attempt for trial in trials for attempt in trial.tries]


def _total(trials: Trials) -> int:
    return sum(trial.total for trial in trials)


def _modes(trials: Trials) -> Table:
    modes = list(_split(trials, lambda trial: trial.trial.point.mode))
    table = new_table(f"{trials[0].group.event} in mode", *modes, numeric=len(modes))
    for sibling, row in _split(trials, lambda trial: trial.trial.point.sibling).items():
        cells = []
        for mode in modes:
            tries = _tries([trial for trial in row if trial.trial.point.mode == mode])
            text = span(attempt.observed for attempt in tries)
            if any(attempt.recurs for attempt in tries):
                cells.append(plain(f"{text} (not {span(attempt.expected for attempt in tries)})", "red"))
            else:
                cells.append(plain(text))
        add_row(table, f"sibling {sibling}", *cells)
    return table


def _counts(trials: Trials) -> Table:
    headings = ("event", "kernel", "ring", "counters", "expected", "observed", "intercept")
    classed = any(trial.group.judges("nothing") for trial in trials)
    # With no intercept beside it, a difference of 0 would pass for a counter that read 0.
    read = any(each.observed == 0 and each.intercept is None and each.numbers[0] for each in _tries(trials))
    extra = (["readings"] if read else []) + (["repeatability"] if classed else [])
    table = new_table(*headings, *extra, numeric=3 + len(extra))
    for (group, recurs), row in _split(trials, lambda trial: (trial.group, trial.recurs)).items():
        # An outlier beside a recurring deviation is listed as sporadic, and is no part of its size.
        outliers = {attempt for trial in row for attempt in trial.sporadic} if recurs else ()
        tries = [attempt for attempt in _tries(row) if attempt not in outliers]
        add_row(
            table,
            group.name,
            group.fields.get("kernel", ""),
            group.ring,
            name_counters(row),
            "not 0" if group.judges("nonzero") else span(attempt.expected for attempt in tries),
            span(attempt.observed for attempt in tries),
            span(attempt.intercept for attempt in tries),
            *([describe_readings(row)] if read else []),
            *([_classes(row)] if classed else []),
            alarming=recurs,
        )
    return table


def _classes(trials: Trials) -> str:
    return ", ".join(dict.fromkeys(filter(None, (trial.repeatability for trial in trials)))) or "-"


def _others(trials: Trials) -> Table:
    table = new_table("group", "measure", "counters", "tries", "deviating", "expected", "observed", numeric=4)
    for (group, recurs), row in _split(trials, lambda trial: (trial.group, trial.recurs)).items():
        add_row(
            table,
            group.name,
            group.measure,
            name_counters(row),
            _total(row),
            sum(trial.deviating for trial in row),
            span(attempt.expected for attempt in _tries(row)),
            span(attempt.observed for attempt in _tries(row)),
            alarming=recurs,
        )
    return table


def _interrupts(trials: Trials, with_modes: bool) -> Table:
    state = "sibling, mode" if with_modes else "sibling"
    extra = {name: count for name, count in (("late", late), ("storms", storms)) if any(map(count, trials))}
    headings = ("interrupts", state, "counters", "periods", "expected", "seen", "skid", *extra)
    table = new_table(*headings, numeric=4 + len(extra))
    rows = _split(trials, lambda trial: (trial.group, trial.trial.point.sibling, trial.trial.point.mode))
    for (group, sibling, mode), together in rows.items():
        for recurs, row in _split(together, lambda trial: trial.recurs).items():
            seen = sum(trial.trial.totals["seen"] for trial in row)
            deviation = sum((attempt.deviation or 0) * attempt.times for attempt in _tries(row))
            add_row(
                table,
                group.name,
                f"{sibling}, {mode}" if with_modes else sibling,
                name_counters(row),
                span(trial.trial.point.period for trial in row),
                seen - deviation,
                seen,
                span(skid for trial in row for skid in trial.skids),
                *(sum(map(count, row)) for count in extra.values()),
                alarming=recurs,
            )
    return table


def _roles(trials: Trials) -> Table:
    table = new_table("role", "group", "periods", "tries", "deviating", "surplus", "lost", numeric=5)
    for group, row in _split(trials, lambda trial: trial.group).items():
        errors = [
            (pair, each.times) for each in _tries(row) if (pair := row[0].measure.surplus_and_lost(each))
        ]
        surplus, lost = (sum(pair[i] * times for pair, times in errors) if errors else "-" for i in (0, 1))
        add_row(
            table,
            group.role,
            group.name,
            span(trial.trial.point.period for trial in row),
            _total(row),
            sum(trial.deviating for trial in row),
            surplus,
            lost,
            alarming=any(trial.unexplained for trial in row),
        )
    return table
