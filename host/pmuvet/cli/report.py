"""`pmuvet report`."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console

from pmuvet.base.errors import writing
from pmuvet.cli.options import Expect, Folder, Require, Verbose, items
from pmuvet.findings.deviations import list_deviations
from pmuvet.image.logs import LogStream, find_streams, stream_capture
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.judge.model import Run
from pmuvet.judge.pipeline import judge
from pmuvet.log.capture import CAPTURE
from pmuvet.log.reader import read_log
from pmuvet.log.resumed import drop_superseded
from pmuvet.plan.checks import find_ids, logged_names
from pmuvet.report.folder.files import (
    WRITERS,
    describe_files,
    prepare_folder,
    refuse_to_overwrite,
    write_reports,
)
from pmuvet.report.folder.record_files import Records, zipped_logs
from pmuvet.report.folder.takeover import folder_if_not_started, locked_folder, reported_logs, say_not_started
from pmuvet.report.terminal.details import print_run
from pmuvet.report.terminal.next_steps import print_next_steps
from pmuvet.report.terminal.overview import print_overview
from pmuvet.report.words.fleet import print_fleet
from pmuvet.report.words.widgets import plain


def report(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...")],
    output: Folder,
    require: Require = None,
    expect: Expect = None,
    verbose: Verbose = False,
) -> None:
    """Judge captured logs, a bundle, or the logs on a stick: its image, device or mounted folder."""
    found = [log for path in logs for log in find_streams(path)]
    expect_file = None if expect is None else find_expect_file(expect)
    inputs = [*(log.file for log in found), *filter(None, [expect_file])]
    refuse_to_overwrite([output / name for name in WRITERS], inputs, "report", "folder")
    copies = [Records(log.machine) for log in found]
    runs = _judge(found, copies)
    known = logged_names(each.boot for each in runs) if require or expect_file else {}
    required = find_ids(items(require), known)
    expected = read_expected(expect_file, known) if expect_file else {}
    for each in runs:
        each.required, each.expected = required, expected
    prepare_folder(output)
    # The capture of a run that is still going may be judged in place.
    in_place = (output / CAPTURE).resolve() in map(Path.resolve, inputs)
    with nullcontext() if in_place else locked_folder(output):
        has_started = any(each.boot.id for each in runs)
        folder = output if has_started or in_place else folder_if_not_started(output, inputs)
        if folder != output:
            with writing(folder):
                folder.mkdir(exist_ok=True)
            say_not_started(folder)
        # No report names a log outside its folder, so `bundle` needs the records there.
        is_here = [log.file.resolve() for log in found] == [(output / CAPTURE).resolve()]
        records = zipped_logs(copies) if has_started and not is_here else b""
        finish(runs, folder, inputs, verbose, reported_logs(folder, inputs), records)


def judge_logs(logs: Sequence[Path]) -> list[Run]:
    return _judge([stream_capture(path) for path in logs])


def _judge(logs: Sequence[LogStream], copies: Sequence[Records] = ()) -> list[Run]:
    homes = {
        boot: log
        for log, copy in zip_longest(logs, copies)
        for boot in read_log(log.chunks, copy.lines if copy else None)
    }
    runs = [judge(boot, homes[boot].name) for boot in drop_superseded(list(homes))]
    for run in runs:
        run.name = homes[run.boot].machine
    return runs


def finish(
    runs: Sequence[Run],
    folder: Path,
    inputs: Sequence[Path] = (),
    verbose: bool = True,
    old_logs: Sequence[str] = (),
    records: bytes = b"",
) -> NoReturn:
    console = Console()
    try:
        write_reports(runs, folder, inputs, old_logs, records)
    except OSError:
        _print_runs(console, runs, folder, True)  # The terminal is then the only place for the verdicts.
        raise
    _print_runs(console, runs, folder, verbose)
    console.print(plain(describe_files(folder)), soft_wrap=True)
    raise typer.Exit(max(judged.status for judged in runs))


def _print_runs(console: Console, runs: Sequence[Run], folder: Path, verbose: bool) -> None:
    deviations = list_deviations(runs)
    for number, judged in enumerate(runs, 1):
        if len(runs) > 1:
            console.rule(plain(f"Run {number} of {len(runs)}: {judged.log}"))
        (print_run if verbose or judged.surveys else print_overview)(console, judged)
        print_next_steps(console, judged, deviations, folder)
    if len(runs) > 1:
        console.rule(plain("Machines by checks"))
        print_fleet(console, runs)
