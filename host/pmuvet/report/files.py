"""The files of a report folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pmuvet.judge.model import Run
from pmuvet.report.document import write_json
from pmuvet.report.reproducer import write_experiments

CAPTURE = "serial.log"
WRITERS: dict[str, Callable[[Sequence[Run], Path], None]] = {"report.json": write_json}


def prepare_folder(folder: Path) -> None:
    """Fails early if the folder cannot be written, and lets no earlier report pass for this one."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in WRITERS:
        (folder / name).write_bytes(b"")
        (folder / name).unlink()


def write_reports(runs: Sequence[Run], folder: Path) -> None:
    for name, write in WRITERS.items():
        write(runs, folder / name)
    write_experiments(runs, folder)
