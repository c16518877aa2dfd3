"""The progress bar that runs while a log arrives."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from pmuvet.log.records import Record
from pmuvet.report.words.widgets import plain


@contextmanager
def progress_bar(console: Console) -> Iterator[Callable[[Record], None]]:
    """Gives the function to call with each record."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("booting", total=None)
        planned = 0
        last_trial: str | None = None

        def follow(record: Record) -> None:
            nonlocal planned, last_trial
            fields = record.fields
            if record.type == "check":
                bar.update(task, description=plain(fields.get("id", "")).plain)
            elif record.type == "group" and fields.get("trials", "").isdecimal():
                planned += int(fields["trials"])
                bar.update(task, total=planned)
            elif record.type == "scan" and (fields.get("b"), fields.get("s")) == ("1", "1"):
                planned += int(fields["of"]) if fields.get("of", "").isdecimal() else 0
                bar.update(task, total=planned)
            elif record.type == "event" or (record.type == "trial" and fields.get("n") != last_trial):
                last_trial = fields.get("n")  # A trial with many outcomes takes several records.
                bar.advance(task)

        yield follow
