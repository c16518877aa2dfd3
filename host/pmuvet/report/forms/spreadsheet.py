"""trials.csv: a row for each trial."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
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
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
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
            yield (
                *(*head, check.core.label, *map(entry.get, _FROM_JSON)),
                *(trial.total, trial.deviating, registers, trial.repeatability, *_disturbances(trial)),
                *findings.get(trial.trial, ("", "", "")),
                *(conclusion, format_numbers(trial.trial.cpus).replace(",", " "), hypervisor, remark),
            )
        shared = dict(zip(_HEADINGS, (*head, check.core.label, check.check.id), strict=False))
        empty = (
            dict.fromkeys(_HEADINGS) | shared | {"cpus": format_numbers(check.cpus), "hypervisor": hypervisor}
        )
        yield from ((empty | _of_cell(cell)).values() for cell in check.cells)


def _of_cell(judged: JudgedTrial) -> dict[str, object]:
    """A survey has thousands for each rule's one, so they fill only the columns that a scan has."""
    group, trial, typical = judged.group, judged.trial, judged.typical
    point = trial.point
    return {
        "role": group.role,
        "group": group.name,
        "measure": group.measure,
        "kernel": trial.item and (trial.item.form or trial.item.name),
        "event": group.event,
        "ring": group.ring,
        "counter": int(point.counter) if point.counter.isdecimal() else point.counter,
        **{key: getattr(point, key) for key in ("thread", "sibling", "turns")},
        "valid": judged.valid,
        "state": judged.state,
        **{key: getattr(typical, key, None) for key in ("expected", "observed", "deviation", "intercept")},
        "fault": trial.fault,
        "line": trial.line,
        "tries": judged.total,
        "deviating": judged.deviating,
        "readings": " ".join(map(str, counts_of(judged))),
        "invalid": _tally(trial.invalid),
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
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
