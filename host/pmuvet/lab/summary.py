"""The lab's summary in the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console

from pmuvet.errors import Status
from pmuvet.judge.model import FAILING, Run, Verdict
from pmuvet.report import machine
from pmuvet.report.widgets import add_row, new_table, plain

_MOST_PROBLEMS = 3


def print_lab(console: Console, runs: Sequence[Run]) -> None:
    table = new_table("machine", "source", "status", "verdicts")
    for run in runs:
        counts = Counter(check.decision.verdict for check in run.checks)
        verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        status = f"{run.status.value} {run.status.name.lower()}"
        alarming = run.status != Status.EXPLAINED
        add_row(table, run.name, machine.source(run.boot), status, verdicts or "-", alarming=alarming)
    console.print(table)
    lines = [f"  {run.name}: {text}" for run in runs for text in _concerns(run)]
    console.print()
    console.print(plain("Needs attention" if lines else "Nothing needs attention.", "bold"))
    for line in lines:
        console.print(plain(line), soft_wrap=True)


def _concerns(run: Run) -> Iterator[str]:
    problems = run.boot.problems
    yield from map(str, problems[:_MOST_PROBLEMS])
    if len(problems) > _MOST_PROBLEMS:
        yield f"and {len(problems) - _MOST_PROBLEMS} more problems in report.json"
    for check in run.checks:
        if check.decision.verdict in FAILING:
            yield f"{check.check.id} {check.decision.verdict}: {check.decision.reason}"
    for finding in run.findings:
        yield f"{finding.kind}: {finding.text}"
