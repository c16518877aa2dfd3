"""`pmuvet report`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from pmuvet.base.errors import writing
from pmuvet.base.option import items
from pmuvet.cli.options import Expect, Folder, Require, Verbose
from pmuvet.image.logs import find_streams
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.log.capture import CAPTURE
from pmuvet.plan.checks import find_ids, logged_names
from pmuvet.report.folder.files import (
    WRITERS,
    prepare_folder,
    refuse_to_overwrite,
)
from pmuvet.report.folder.record_files import Records, zipped_logs
from pmuvet.report.folder.takeover import folder_if_not_started, locked_folder, reported_logs, say_not_started
from pmuvet.run.judging import judge_streams
from pmuvet.run.results import report_runs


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
    runs = judge_streams(found, copies)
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
        raise typer.Exit(report_runs(runs, folder, inputs, verbose, reported_logs(folder, inputs), records))
