"""From the files that hold logs to judged runs."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from pmuvet.image.logs import LogStream, stream_capture
from pmuvet.judge.model import Run
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.log.resumed import drop_superseded
from pmuvet.report.folder.files import write_reports
from pmuvet.report.folder.record_files import Records


def judge_logs(logs: Sequence[Path]) -> list[Run]:
    return judge_streams([stream_capture(path) for path in logs])


def judge_streams(logs: Sequence[LogStream], copies: Sequence[Records] = ()) -> list[Run]:
    homes = {
        boot: log
        for log, copy in zip_longest(logs, copies)
        for boot in read_log(log.chunks, copy.lines if copy else None)
    }
    runs = [judge(boot, homes[boot].name) for boot in drop_superseded(list(homes))]
    for run in runs:
        run.name = homes[run.boot].machine
    return runs


def report_on_records(logs: Mapping[str, Records], folder: Path) -> list[Run]:
    """Writes the logs and a report on them to a new folder, so that the report's line numbers are theirs."""
    for name, log in logs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(log.data)
    runs = judge_logs([folder / name for name in logs])
    for run in runs:
        run.name = logs[str(Path(run.log).relative_to(folder))].machine
    write_reports(runs, folder)
    return runs
