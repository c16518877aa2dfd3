"""Keeps a report folder to one command at a time, and its earlier run in place until a new one has begun."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pmuvet.base.errors import UsageError, writing
from pmuvet.log.capture import CAPTURE, NOT_STARTED
from pmuvet.report.folder.earlier import move_subfolder_aside, say_kept, uninterrupted
from pmuvet.report.folder.files import (
    DRAFT_PREFIX,
    REPORT,
    WRITERS,
    is_among,
    move_report_aside,
    prepare_folder,
    report_files,
)

_LOGS = (f"{CAPTURE}.gz", CAPTURE)


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself and ends with the process, so none is ever left behind."""
    prepare_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"another pmuvet is writing to {folder}; wait, or choose another folder"
            ) from None
        except OSError:
            pass  # Some network file systems have no locks.
        else:
            for draft in folder.glob(f"{DRAFT_PREFIX}*"):
                shutil.rmtree(draft, ignore_errors=True)
        yield
    finally:
        os.close(descriptor)


class RunFolder:
    """Where a run's capture and report go: beside an earlier run, until `take_over` moves that aside."""

    def __init__(self, output: Path, inputs: Sequence[Path] = ()) -> None:
        self.output = output
        self._inputs = inputs
        self.path = folder_if_not_started(output, inputs)
        self._clear(self.path)

    @property
    def capture(self) -> Path:
        return self.path / CAPTURE

    def take_over(self) -> None:
        """The capture stays open while it moves. No earlier report is left to pass for this run's."""
        if self.path == self.output:
            return
        with uninterrupted():
            self._clear(self.output)
            with writing(self.output):
                self.capture.rename(self.output / CAPTURE)
            with suppress(OSError):
                self.path.rmdir()
            self.path = self.output

    def _clear(self, folder: Path) -> None:
        # The log goes last, so that a report is never left here without it.
        move_report_aside(folder, [*report_files(folder, self._inputs), *_LOGS])


def folder_if_not_started(output: Path, inputs: Sequence[Path]) -> Path:
    """Where a run with no record goes. It displaces only another such run, which moves aside."""
    subfolder = output / NOT_STARTED
    if (
        subfolder.is_dir()
        and any(subfolder.iterdir())
        and not any(is_among(each.parent, [subfolder]) for each in inputs)
    ):
        move_subfolder_aside(subfolder)
    if runs := _reported_runs(output):
        is_taken = any(boot for boot, _ in runs)
    else:
        files = (output / name for name in (*_LOGS, *WRITERS))
        is_taken = any(os.path.lexists(file) and not is_among(file, inputs) for file in files)
    return subfolder if is_taken else output


def say_not_started(subfolder: Path) -> None:
    say_kept(f"what is in {subfolder.parent}. This run never started, and its files are", subfolder)


def reported_logs(folder: Path, inputs: Sequence[Path]) -> list[str]:
    """The folder's own log, if its report is on that, and it is not among `inputs`."""
    logs = [name for name in _LOGS if (folder / name).exists() and not is_among(folder / name, inputs)]
    return logs if logs and any(log in _LOGS for _, log in _reported_runs(folder)) else []


def _reported_runs(folder: Path) -> list[tuple[str | None, str]]:
    """The boot and the log's file name of each."""
    try:
        runs = json.loads((folder / REPORT).read_bytes())["runs"]
        return [(run["boot"], Path(run["log"]).name) for run in runs]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return []
