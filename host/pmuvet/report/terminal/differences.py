"""A comparison in the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from pmuvet.report.diff.changes import Change
from pmuvet.report.words.widgets import add_row, new_table, plain


def print_changes(console: Console, changes: Sequence[Change], sources: set[str]) -> None:
    for (machine, source), own in groupby(
        changes, lambda change: (change.machine, change.hypervisor or change.source)
    ):
        console.print(plain(f"{machine} ({source})", "bold"))
        table = new_table("change", "check", "")
        table.columns[0].no_wrap = table.columns[1].no_wrap = True
        for change in own:
            add_row(table, change.kind, change.check or "", change.text)
        console.print(table)
        console.print()
    total = f"Changes: {len(changes)}" if changes else "No change"
    console.print(plain(f"{total} ({'; '.join(sorted(sources))}).", "bold"))
