"""`pmuvet report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console

from pmuvet.cli.options import Folder
from pmuvet.errors import UsageError
from pmuvet.image.logs import Log, find_logs, read_capture
from pmuvet.judge.model import Run
from pmuvet.judge.run import judge
from pmuvet.log.reader import read_log
from pmuvet.log.resumed import drop_superseded
from pmuvet.report.files import WRITERS, describe_files, prepare_folder, write_reports
from pmuvet.report.fleet import print_fleet
from pmuvet.report.reproducer import experiment_files
from pmuvet.report.terminal import print_run
from pmuvet.report.widgets import plain


def report(logs: Annotated[list[Path], typer.Argument(metavar="LOG...")], output: Folder) -> None:
    """Judge captured logs, or those on a stick: its image, device or mounted folder."""
    found = [log for path in logs for log in find_logs(path)]
    for target in (output / name for name in WRITERS):
        if target.exists() and any(target.samefile(log.file) for log in found):
            raise UsageError(f"the report would overwrite its input {target}; choose another folder")
    runs = _judge(found)
    prepare_folder(output)
    finish(runs, output)


def judge_logs(logs: Sequence[Path]) -> list[Run]:
    return _judge([Log(str(path), read_capture(path), path) for path in logs])


def _judge(logs: Sequence[Log]) -> list[Run]:
    names = {boot: log.name for log in logs for boot in read_log(log.data)}
    return [judge(boot, names[boot]) for boot in drop_superseded(list(names))]


def finish(runs: Sequence[Run], folder: Path) -> NoReturn:
    write_reports(runs, folder)
    console = Console()
    for number, judged in enumerate(runs, 1):
        if len(runs) > 1:
            console.rule(plain(f"Run {number} of {len(runs)}: {judged.log}"))
        print_run(console, judged)
    if len(runs) > 1:
        console.rule(plain("Machines by checks"))
        print_fleet(console, runs)
    console.print(plain(describe_files(folder)), soft_wrap=True)
    if experiments := experiment_files(runs).values():
        paths = ", ".join(str(folder / name) for name in experiments)
        console.print(plain(f"To see each fault again, run --experiment on: {paths}"), soft_wrap=True)
    raise typer.Exit(max(judged.status for judged in runs))
