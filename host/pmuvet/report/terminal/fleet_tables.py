"""The matrix of machines by checks, and the changes of their verdicts."""

from collections.abc import Sequence

from rich.console import Console

from pmuvet.judge.model import Verdict
from pmuvet.judge.survey.obstacles import some_of
from pmuvet.report.words.fleet import MOST_IN_FULL, Outline, history, matrix, rows_of
from pmuvet.report.words.widgets import add_row, new_table, plain

_MACHINES_ACROSS = 10
_MOST_TURNS = 20
_CODES = {
    Verdict.VIOLATED: "VIOL",
    Verdict.CONTRADICTED: "CONT",
    Verdict.INCONCLUSIVE: "?",
    Verdict.REPRODUCED: "REPR",
    Verdict.NOT_REPRODUCED: "not",
    Verdict.HOLDS: "ok",
    Verdict.NOT_APPLICABLE: "-",
}


def print_fleet(console: Console, outlines: Sequence[Outline]) -> None:
    rows = rows_of(outlines)
    machines = new_table("", "machine", "processor", "microcode", "source", "measured", "exit", "findings")
    for number, row in enumerate(rows, 1):
        run = row.first
        chip = run.processor or "-", run.microcode or "-", run.source
        add_row(machines, number, row.name, *chip, run.measured, int(run.status), len(run.findings))
    console.print(machines)
    for number, row in enumerate(rows, 1):
        if row.oddity:
            console.print(plain(f"{number}: {row.oddity}"))
        if row.first.warnings:
            console.print(plain(f"Warnings of {number}: {row.first.warnings}.", "yellow"))
    _print_matrix(console, [row.first for row in rows[:MOST_IN_FULL]])
    _print_history(console, outlines)


def _print_matrix(console: Console, runs: Sequence[Outline]) -> None:
    rows = matrix(runs)
    for first in range(0, len(runs) if rows else 0, _MACHINES_ACROSS):
        shown = range(first, min(first + _MACHINES_ACROSS, len(runs)))
        table = new_table("check", *(str(index + 1) for index in shown))
        for check, verdicts in rows.items():
            add_row(table, check, *(_CODES[each] if (each := verdicts[index]) else "" for index in shown))
        console.print()
        console.print(table)
    console.print(plain(", ".join(f"{code} {verdict}" for verdict, code in _CODES.items()), "dim"))


def _print_history(console: Console, runs: Sequence[Outline]) -> None:
    if not (turns := history(runs)):
        return
    table = new_table("changed on", "what", "from", "to", "machines")
    for turn in turns[:_MOST_TURNS]:
        add_row(table, turn.day or "-", turn.what, turn.before, turn.after, some_of(turn.machines))
    console.print()
    console.print(table)
    if len(turns) > _MOST_TURNS:
        console.print(plain(f"and {len(turns) - _MOST_TURNS} earlier changes, which the page has"))
