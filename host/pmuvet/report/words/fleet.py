"""The matrix of machines by checks."""

from collections.abc import Sequence

from rich.console import Console

from pmuvet.judge.model import GRAVITY, Run, Verdict
from pmuvet.report.words import machine, wording
from pmuvet.report.words.warnings import in_brief, warnings
from pmuvet.report.words.widgets import add_row, new_table, plain

_MACHINES_ACROSS = 10
_CODES = {
    Verdict.VIOLATED: "VIOL",
    Verdict.CONTRADICTED: "CONT",
    Verdict.INCONCLUSIVE: "?",
    Verdict.REPRODUCED: "REPR",
    Verdict.NOT_REPRODUCED: "not",
    Verdict.HOLDS: "ok",
    Verdict.NOT_APPLICABLE: "-",
}


def matrix(runs: Sequence[Run]) -> dict[str, list[Verdict | None]]:
    """For each check that applies somewhere, its gravest verdict in each run, or None if it is not there.

    The gravest checks come first.
    """
    verdicts = [
        {each.check.id: each.decision.verdict for each in reversed(wording.by_gravity(run))} for run in runs
    ]
    tested = (
        each.check.id
        for run in runs
        for each in run.checks
        if each.decision.verdict != Verdict.NOT_APPLICABLE
    )
    rows = {check: [own.get(check) for own in verdicts] for check in dict.fromkeys(tested)}
    return dict(sorted(rows.items(), key=lambda row: min(GRAVITY.index(each) for each in row[1] if each)))


def print_fleet(console: Console, runs: Sequence[Run]) -> None:
    machines = new_table("", "machine", "processor", "microcode", "source", "measured", "exit", "findings")
    for number, run in enumerate(runs, 1):
        cpu, source = machine.cpu(run.boot), machine.describe_source(run.boot)
        add_row(
            machines,
            number,
            wording.name_run(run),
            cpu["label"] or "-",
            cpu["microcode"] or "-",
            source,
            f"{len(run.measured)} of {machine.cpu_count(run.boot)}",
            int(run.status),
            len(run.findings),
        )
    console.print(machines)
    for number, run in enumerate(runs, 1):
        if found := warnings(run):
            console.print(plain(f"Warnings of {number}: {in_brief(found)}.", "yellow"))
    rows = matrix(runs)
    for first in range(0, len(runs) if rows else 0, _MACHINES_ACROSS):
        shown = range(first, min(first + _MACHINES_ACROSS, len(runs)))
        table = new_table("check", *(str(index + 1) for index in shown))
        for check, verdicts in rows.items():
            add_row(table, check, *(_CODES[each] if (each := verdicts[index]) else "" for index in shown))
        console.print()
        console.print(table)
    console.print(plain(", ".join(f"{code} {verdict}" for verdict, code in _CODES.items()), "dim"))
