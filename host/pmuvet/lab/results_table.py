"""The lab's summary in the terminal."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.console import Console

from pmuvet.base.errors import Status
from pmuvet.judge.model import FAILING, JudgedCheck, Run, Verdict
from pmuvet.report.terminal.details import was_asked_for
from pmuvet.report.words import wording
from pmuvet.report.words.fleet import Cohort, Outline, rows_of
from pmuvet.report.words.headlines import headline
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.warnings import Kind, unexpected_passes, warnings
from pmuvet.report.words.widgets import add_row, new_table, plain

_MOST_PROBLEMS = 3
_MOST_NAMED = 100
_GRAVE = (Kind.UNMET, Kind.PROCESSOR, Kind.HANG)


class LabNotes(NamedTuple):
    """What the terminal says of one run. It may hold paths, so no report has it."""

    verdicts: str
    expected: list[str]
    not_applying: list[str]
    warnings: list[str]
    concerns: list[str]
    unexpected_passes: list[str]
    failure: str
    """If it is incomplete or lacks a required verdict: what follows its name."""


def lab_notes(run: Run) -> LabNotes:
    counts = Counter(check.decision.verdict for check in run.checks)
    failure = f": {wording.conclusion(run)}" if run.unmet else ""
    return LabNotes(
        ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]),
        [_describe(run, each) for each in run.expected_failures],
        [_describe(run, each) for each in _not_applying(run)],
        [each.text for each in warnings(run) if each.kind not in _GRAVE],
        list(_concerns(run)),
        [each.text for each in unexpected_passes(run)],
        failure if run.complete else f" is incomplete: {run.boot.problems[-1].in_full}",
    )


def print_lab(console: Console, runs: Sequence[Outline], notes: Mapping[str, LabNotes]) -> None:
    """`notes` are by each run's anchor."""
    rows = rows_of(runs)
    table = new_table("machine", "source", "status", "verdicts")
    for row in rows:
        run = row.first
        cells = row.name, run.source, f"{run.status.value} {run.result}", notes[run.anchor].verdicts or "-"
        add_row(table, *cells, alarming=run.status != Status.EXPLAINED)
    console.print(table)

    def lines(part: Callable[[LabNotes], list[str]]) -> list[str]:
        return [f"  {row.name}: {text}" for row in rows for text in part(notes[row.first.anchor])]

    expected, mild = lines(lambda each: each.expected), lines(lambda each: each.warnings)
    for heading, own in (
        ("Expected failures", expected),
        ("Asked for, but not applicable", lines(lambda each: each.not_applying)),
        ("Warnings", mild),
        ("Odd ones", [f"  {row.name}: {row.oddity}" for row in rows if row.oddity]),
    ):
        if own:
            _print_list(console, heading, own)
    concerns = [*lines(lambda each: each.concerns), *_members_that_failed(rows)]
    nothing = "Nothing else needs attention." if mild or expected else "Nothing needs attention."
    _print_list(console, "Needs attention" if concerns else nothing, concerns)


def _members_that_failed(rows: Sequence[Cohort]) -> Iterator[str]:
    for row in rows:
        if others := [each.name for each in row.members[1:] if each.status != Status.EXPLAINED]:
            rest = ", and more that the page names" if others[_MOST_NAMED:] else ""
            yield f"  Like {row.first.name}: {', '.join(others[:_MOST_NAMED])}{rest}"


def _print_list(console: Console, heading: str, lines: Sequence[str]) -> None:
    console.print()
    console.print(plain(heading, "bold"))
    for line in lines:
        console.print(plain(line), soft_wrap=True)


def _not_applying(run: Run) -> Iterator[JudgedCheck]:
    asked = filter(was_asked_for, run.checks)
    return (each for each in asked if each.decision.verdict == Verdict.NOT_APPLICABLE)


def _concerns(run: Run) -> Iterator[str]:
    problems = run.boot.problems
    yield from (problem.in_full for problem in problems[:_MOST_PROBLEMS])
    if len(problems) > _MOST_PROBLEMS:
        yield f"and {len(problems) - _MOST_PROBLEMS} more problems in report.json"
        yield from (problem.detail for problem in problems[_MOST_PROBLEMS:] if problem.detail)
    if run.complete and not wording.is_judged(run):
        yield wording.conclusion(run)
    yield from (each.text for each in warnings(run) if each.kind in _GRAVE)
    expected = run.expected_failures
    for check in run.checks:
        if check.decision.verdict in FAILING and check not in expected:
            yield _describe(run, check)
    for finding in run.findings:
        if not run.expects(finding):
            name = wording.name_finding(finding) if finding.is_known_fault else finding.kind
            yield f"{name}: {wording.describe_finding(finding)}"


def _describe(run: Run, judged: JudgedCheck) -> str:
    verdict = f"{judged.check.id} {judged.decision.verdict}: {headline(judged)}"
    return " ".join([verdict, *remarks(run, judged)])
