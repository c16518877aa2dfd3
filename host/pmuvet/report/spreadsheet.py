"""trials.csv: a row for each trial."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from pmuvet.fields import format_numbers
from pmuvet.judge.model import JudgedTrial, Run
from pmuvet.report import machine, wording
from pmuvet.report.disturbances import late, late_events, storms
from pmuvet.report.document import trial_entry
from pmuvet.report.warnings import answer, warnings
from pmuvet.report.widgets import printable, span

_FROM_JSON = (
    *(
        "check",
        "role",
        "group",
        "measure",
        "kernel",
        "event",
        "decoded",
        "ring",
        "counter",
        "thread",
        "sibling",
    ),
    *("mode", "period", "turns", "share", "preload", "filter", "valid", "state", "expected", "observed"),
    *("deviation", "intercept", "smi", "fault", "line"),
)
_OWN = ("tries", "deviating", "registers", "repeatability")
_DISTURBANCES = ("readings", "storms", "late", "late_events", "late_ns", "redone", "invalid", "result")
_OF_FINDINGS = ("finding", "resembles", "interference")
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(runs: Sequence[Run], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(
            (
                "machine",
                "source",
                "core",
                *_FROM_JSON,
                *_OWN,
                *_DISTURBANCES,
                *_OF_FINDINGS,
                "conclusion",
                "cpus",
            )
        )
        for run in runs:
            head = wording.name_run(run), machine.source(run.boot)
            conclusion = answer(run, warnings(run))
            findings = {
                trial.trial: (
                    wording.name_finding(each),
                    " ".join(each.resembles),
                    " ".join(each.interference),
                )
                for each in run.findings
                for trial in each.trials
            }
            for check in run.checks:
                for trial in check.trials:
                    entry = trial_entry(trial, check.core)
                    registers = " ".join(map(":".join, entry["registers"].items()))
                    cells = (
                        *head,
                        check.core.label,
                        *map(entry.get, _FROM_JSON),
                        trial.total,
                        trial.deviating,
                        registers,
                        trial.repeatability,
                        *_disturbances(trial),
                        *findings.get(trial.trial, [""] * len(_OF_FINDINGS)),
                        conclusion,
                        format_numbers(trial.trial.cpus).replace(",", " "),
                    )
                    table.writerow(map(_cell, cells))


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
