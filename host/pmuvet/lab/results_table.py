"""The lab's summary in the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console

from pmuvet.base.errors import Status
from pmuvet.judge.model import FAILING, JudgedCheck, Run, Verdict
from pmuvet.report.terminal.details import was_asked_for
from pmuvet.report.words import machine, wording
from pmuvet.report.words.headlines import headline
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.warnings import Kind, warnings
from pmuvet.report.words.widgets import add_row, new_table, plain

_MOST_PROBLEMS = 3
_GRAVE = (Kind.UNMET, Kind.PROCESSOR, Kind.HANG)


def print_lab(console: Console, runs: Sequence[Run]) -> None:
    table = new_table("machine", "source", "status", "verdicts")
    for run in runs:
        counts = Counter(check.decision.verdict for check in run.checks)
        verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        status = f"{run.status.value} {wording.name_status(run)}"
        alarming = run.status != Status.EXPLAINED
        add_row(
            table, run.name, machine.describe_source(run.boot), status, verdicts or "-", alarming=alarming
        )
    console.print(table)
    if expected := [
        f"  {run.name}: {_describe(run, each)}" for run in runs for each in run.expected_failures
    ]:
        _print_list(console, "Expected failures", expected)
    if skipped := [f"  {run.name}: {_describe(run, each)}" for run in runs for each in _not_applying(run)]:
        _print_list(console, "Asked for, but not applicable", skipped)
    mild = [f"  {run.name}: {each.text}" for run in runs for each in warnings(run) if each.kind not in _GRAVE]
    if mild:
        _print_list(console, "Warnings", mild)
    lines = [f"  {run.name}: {text}" for run in runs for text in _concerns(run)]
    _print_list(
        console,
        "Needs attention" if lines else f"Nothing {'else ' * bool(mild or expected)}needs attention.",
        lines,
    )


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
