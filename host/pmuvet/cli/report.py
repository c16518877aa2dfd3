"""`pmuvet report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console

from pmuvet.cli.options import Folder
from pmuvet.judge.model import Run
from pmuvet.judge.run import judge
from pmuvet.log.reader import read_log
from pmuvet.report.files import WRITERS, prepare_folder, write_reports
from pmuvet.report.terminal import print_run
from pmuvet.report.widgets import plain


def report(logs: Annotated[list[Path], typer.Argument(metavar="LOG...")], output: Folder) -> None:
    """Judge captured logs."""
    runs = judge_logs(logs)
    prepare_folder(output)
    finish(runs, output)


def judge_logs(logs: Sequence[Path]) -> list[Run]:
    return [judge(boot, str(log)) for log in logs for boot in read_log(log.read_bytes())]


def finish(runs: Sequence[Run], folder: Path) -> NoReturn:
    write_reports(runs, folder)
    console = Console()
    for number, judged in enumerate(runs, 1):
        if len(runs) > 1:
            console.rule(plain(f"Run {number} of {len(runs)}: {judged.log}"))
        print_run(console, judged)
    console.print(plain(f"Report: {', '.join(str(folder / name) for name in WRITERS)}"), soft_wrap=True)
    raise typer.Exit(max(judged.status for judged in runs))
