"""trials.csv: a row for each trial."""

import csv
import functools
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from pmuvet.base.errors import printable
from pmuvet.base.fields import format_numbers
from pmuvet.judge.model import JudgedCheck, JudgedTrial, Run
from pmuvet.judge.survey.cells import only_read, trials_by_event
from pmuvet.judge.survey.counted import counts_of
from pmuvet.log.scans import Item
from pmuvet.log.source import hypervisor_of
from pmuvet.measures.count import Count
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
_Row = dict[str, object]
_ROWS_IN_A_PIECE = 1000
_SHARED_TRIALS = 1024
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
        shared: _Row = dict(zip(_HEADINGS, (*head, check.core.label, check.check.id), strict=False))
        shared |= {"role": "rule", "measure": Count.name, "thread": 0}
        shared |= {"cpus": format_numbers(check.cpus), "hypervisor": hypervisor}
        yield from _cell_rows(check, {heading: _cell(shared.get(heading)) for heading in _HEADINGS})


def _cell_rows(check: JudgedCheck, shared: _Row) -> Iterator[Iterable[object]]:
    """A survey has thousands for each rule's one, so they fill only the columns that a scan has."""
    of_trial = functools.lru_cache(_SHARED_TRIALS)(_of_trial)
    for event, trials in trials_by_event(check.check, check.core, check.cells):
        own = shared | {"event": _text_cell(event.name), "line": event.line}
        for scan, cells in only_read(event):
            row = own | _of_place(scan.test, scan.ring, event.counter, scan.sibling)
            yield from ((row | _of_reading(item, cell.counts)).values() for item, cell in cells)
        yield from ((own | of_trial(trial)).values() for trial in trials)


@functools.lru_cache(4096)
def _of_place(test: str, ring: int, counter: str, sibling: str) -> _Row:
    return {
        "group": _text_cell(test),
        "ring": ring,
        "counter": int(counter) if counter.isdecimal() else _text_cell(counter),
        "sibling": _text_cell(sibling),
    }


@functools.lru_cache(4096)
def _of_reading(item: Item, counts: tuple[int, ...]) -> _Row:
    return {
        "kernel": _text_cell(item.name),
        "turns": item.turns,
        "valid": True,
        "state": "clean",
        "observed": max(counts, key=counts.count),
        "tries": len(counts),
        "deviating": 0,
        "readings": _readings(sorted(counts)),
    }


def _of_trial(judged: JudgedTrial) -> _Row:
    group, trial, typical = judged.group, judged.trial, judged.typical
    point = trial.point
    return {
        **_of_place(group.name, group.ring, point.counter, point.sibling),
        "kernel": trial.item and _text_cell(trial.item.form or trial.item.name),
        "turns": point.turns,
        "fault": trial.fault and _text_cell(trial.fault),
        "invalid": _text_cell(_tally(trial.invalid)) if trial.invalid else "",
        "valid": judged.valid,
        "state": judged.state,
        "expected": typical and typical.expected,
        "observed": typical and typical.observed,
        "deviation": typical and typical.deviation,
        "intercept": typical and typical.intercept,
        "tries": judged.total,
        "deviating": judged.deviating,
        "readings": _readings(counts_of(judged)),
    }


def _readings(counts: Iterable[int]) -> str:
    text = " ".join(map(str, counts))
    return _text_cell(text) if text.startswith("-") else text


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
