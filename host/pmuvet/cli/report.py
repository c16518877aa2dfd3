"""`pmuvet report`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from pmuvet.base.errors import writing
from pmuvet.base.option import items
from pmuvet.cli.options import Expect, Folder, Require, Verbose
from pmuvet.image.logs import find_streams
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.judge.model import Run
from pmuvet.log.capture import CAPTURE
from pmuvet.plan.checks import Names, find_ids, logged_names
from pmuvet.report.folder.files import (
    WRITERS,
    prepare_folder,
    refuse_to_overwrite,
)
from pmuvet.report.folder.record_files import Records, zipped_logs
from pmuvet.report.folder.takeover import folder_if_not_started, locked_folder, reported_logs, say_not_started
from pmuvet.report.words.fleet import MOST_IN_FULL
from pmuvet.run.judging import judge_streams
from pmuvet.run.many_logs import ManyLogs
from pmuvet.run.results import report_fleet, report_runs


def report(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...")],
    output: Folder,
    require: Require = None,
    expect: Expect = None,
    verbose: Verbose = False,
) -> None:
    """Judge captured logs, a bundle, a lab's folders, or the logs on a stick or its image."""
    found = [log for path in logs for log in find_streams(path)]
    expect_file = None if expect is None else find_expect_file(expect)
    inputs = [*(log.file for log in found), *filter(None, [expect_file])]
    refuse_to_overwrite([output / name for name in WRITERS], inputs, "report", "folder")

    def asking(names: Callable[[], Names]) -> Callable[[Run], None]:
        known = names() if require or expect_file else {}
        required = find_ids(items(require), known)
        expected = read_expected(expect_file, known) if expect_file else {}

        def ask(run: Run) -> None:
            run.required, run.expected = required, expected

        return ask

    if len(found) > MOST_IN_FULL:
        many = ManyLogs(found)
        ask = asking(many.check_names)
        prepare_folder(output)
        fleet = many.judge(output, ask)
        with _folder(output, inputs, any(each.boot.id for each in fleet)) as folder:
            parts = [each.parts for each in fleet]
            raise typer.Exit(
                report_fleet(parts, folder, inputs, reported_logs(folder, inputs), many.zipped_records())
            )

    copies = [Records(log.machine) for log in found]
    runs = judge_streams(found, copies)
    ask = asking(lambda: logged_names(each.boot for each in runs))
    for each in runs:
        ask(each)
    has_started = any(each.boot.id for each in runs)
    with _folder(output, inputs, has_started) as folder:
        # No report names a log outside its folder, so `bundle` needs the records there.
        is_here = [log.file.resolve() for log in found] == [(output / CAPTURE).resolve()]
        records = zipped_logs(copies) if has_started and not is_here else b""
        raise typer.Exit(report_runs(runs, folder, inputs, verbose, reported_logs(folder, inputs), records))


@contextmanager
def _folder(output: Path, inputs: Sequence[Path], has_started: bool) -> Iterator[Path]:
    prepare_folder(output)
    # The capture of a run that is still going may be judged in place.
    in_place = (output / CAPTURE).resolve() in map(Path.resolve, inputs)
    with nullcontext() if in_place else locked_folder(output):
        folder = output if has_started or in_place else folder_if_not_started(output, inputs)
        if folder != output:
            with writing(folder):
                folder.mkdir(exist_ok=True)
            say_not_started(folder)
        yield folder
