"""`pmuvet report` on more logs than it can show in full."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pmuvet.base.parallel import in_parallel
from pmuvet.image.logs import LogStream
from pmuvet.judge.model import Run
from pmuvet.log.reader import read_log
from pmuvet.log.records import scan
from pmuvet.plan.checks import Names, logged_names
from pmuvet.report.folder.record_files import Records, file_names, zipped
from pmuvet.run.fleet_report import FleetRun, Source, judge_fleet
from pmuvet.run.judging import judge_streams


class ManyLogs:
    """Keeps them packed, since each is read more than once and may have come through a pipe."""

    def __init__(self, logs: Sequence[LogStream]) -> None:
        self._logs = [
            replace(log, chunks=[zlib.compress(chunk, zlib.Z_BEST_SPEED) for chunk in log.chunks])
            for log in logs
        ]

    def _stream(self, index: int) -> LogStream:
        return replace(self._logs[index], chunks=map(zlib.decompress, self._logs[index].chunks))

    def check_names(self) -> Names:
        def names_in(index: int) -> Names:
            return logged_names(read_log(self._stream(index).chunks))

        every = in_parallel(names_in, range(len(self._logs)))
        return {check: aliases for names in every for check, aliases in names.items()}

    def judge(self, folder: Path, ask: Callable[[Run], None]) -> list[FleetRun[None]]:
        """`ask` tells each run what is required and expected of it."""

        def runs_in(index: int) -> list[Run]:
            runs = judge_streams([self._stream(index)])
            for run in runs:
                ask(run)
            return runs

        sources = [Source(log.name, partial(runs_in, index)) for index, log in enumerate(self._logs)]
        return judge_fleet(sources, folder, lambda _: None)

    def zipped_records(self) -> bytes:
        names = file_names([log.machine for log in self._logs])
        texts = ([item.text for item in scan(self._stream(index).chunks)] for index in range(len(self._logs)))
        return zipped(zip(names, (Records(None, lines).data for lines in texts), strict=True))
