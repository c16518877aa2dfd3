"""trials.csv: a row for each trial."""

import csv
import functools
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

from pmuvet.base.errors import printable
from pmuvet.base.fields import format_numbers
from pmuvet.judge.model import JudgedTrial, Run
from pmuvet.judge.survey.counted import counts_of
from pmuvet.log.source import hypervisor_of
from pmuvet.report.forms.json_report import trial_entry
from pmuvet.report.words import machine, wording
from pmuvet.report.words.disturbances import late, late_events, storms
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.warnings import answer, warnings
from pmuvet.report.words.widgets import span

_FROM_JSON = (
    *("check", "role", "group", "measure", "kernel", "event", "decoded", "ring", "counter", "thread"),
    *("sibling", "mode", "period", "turns", "share", "preload", "filter", "valid", "state", "expected"),
    *("observed", "deviation", "intercept", "smi", "fault", "line"),
)
_OWN = ("tries", "deviating", "registers", "repeatability")
_DISTURBANCES = ("readings", "storms", "late", "late_events", "late_ns", "redone", "invalid", "result")
_OF_FINDINGS = ("finding", "resembles", "interference")
_ROWS_IN_A_PIECE = 1000
_FORMULA_STARTS = ("=", "+", "-", "@")
_HEADINGS = (
    *("machine", "source", "core", *_FROM_JSON, *_OWN, *_DISTURBANCES, *_OF_FINDINGS),
    *("conclusion", "cpus", "hypervisor", "remarks"),
)


def write_csv(runs: Iterable[Iterable[str]], path: Path) -> None:
    """Takes what `run_csv` gives for each."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_text([_HEADINGS]))
        for pieces in runs:
            file.writelines(pieces)


def run_csv(run: Run) -> Iterator[str]:
    rows = _rows(run)
    while text := _text(islice(rows, _ROWS_IN_A_PIECE)):
        yield text


def _text(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _rows(run: Run) -> Iterator[Iterable[object]]:
    head = wording.name_run(run), machine.source(run.boot)
    conclusion, hypervisor = answer(run, warnings(run)), str(hypervisor_of(run.boot) or "")
    findings = {
        trial.trial: (wording.name_finding(each), " ".join(each.resembles), " ".join(each.interference))
        for each in run.findings
        for trial in each.trials
    }
    for check in run.checks:
        remark = " ".join(remarks(run, check))
        for trial in check.trials:
            entry = trial_entry(trial, check.core)
            registers = " ".join(map(":".join, entry["registers"].items()))
            row = (
                *(*head, check.core.label, *map(entry.get, _FROM_JSON)),
                *(trial.total, trial.deviating, registers, trial.repeatability, *_disturbances(trial)),
                *findings.get(trial.trial, ("", "", "")),
                *(conclusion, format_numbers(trial.trial.cpus).replace(",", " "), hypervisor, remark),
            )
            yield map(_cell, row)
        shared = dict(zip(_HEADINGS, (*head, check.core.label, check.check.id), strict=False))
        shared |= {"cpus": format_numbers(check.cpus), "hypervisor": hypervisor}
        empty = {heading: _cell(shared.get(heading)) for heading in _HEADINGS}
        # Many cells have the same tries, and most of those follow one another.
        for _, alike in groupby(check.cells, attrgetter("tries")):
            cells = list(alike)
            common = empty | _of_tries(cells[0])
            yield from ((common | _of_cell(cell)).values() for cell in cells)


def _of_cell(judged: JudgedTrial) -> dict[str, object]:
    """A survey has thousands for each rule's one, so they fill only the columns that a scan has."""
    group, trial = judged.group, judged.trial
    point = trial.point
    return {
        "role": group.role,
        "group": _text_cell(group.name),
        "measure": group.measure,
        "kernel": trial.item and _text_cell(trial.item.form or trial.item.name),
        "event": _text_cell(group.event),
        "ring": group.ring,
        "counter": int(point.counter) if point.counter.isdecimal() else _text_cell(point.counter),
        "thread": point.thread,
        "sibling": _text_cell(point.sibling),
        "turns": point.turns,
        "fault": trial.fault and _text_cell(trial.fault),
        "line": trial.line,
        "invalid": _text_cell(_tally(trial.invalid)) if trial.invalid else "",
    }


def _of_tries(judged: JudgedTrial) -> dict[str, object]:
    typical = judged.typical
    return {
        "valid": judged.valid,
        "state": judged.state,
        "expected": typical and typical.expected,
        "observed": typical and typical.observed,
        "deviation": typical and typical.deviation,
        "intercept": typical and typical.intercept,
        "tries": judged.total,
        "deviating": judged.deviating,
        "readings": _text_cell(" ".join(map(str, counts_of(judged)))),
    }


def _disturbances(trial: JudgedTrial) -> tuple[object, ...]:
    events = late_events(trial.trial)
    return (
        # A spreadsheet would take 8/8 for a date.
        wording.describe_readings([trial]).replace("/", " and "),
        storms(trial),
        late(trial),
        span(events) if events else "",
        trial.trial.late_ns,
        _tally(trial.trial.redone),
        _tally(trial.trial.invalid),
        wording.describe_result(trial) if trial.is_invalid or trial.deviating else "",
    )


def _tally(tally: Mapping[str, int]) -> str:
    return " ".join(f"{reason}*{times}" for reason, times in tally.items())


def _cell(value: object) -> object:
    return _text_cell(value) if isinstance(value, str) else value


@functools.lru_cache(4096)
def _text_cell(value: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
