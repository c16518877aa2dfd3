"""The files of a report folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pmuvet.judge.model import Run
from pmuvet.report.document import write_json
from pmuvet.report.junit import write_junit
from pmuvet.report.page import write_page
from pmuvet.report.reproducer import write_experiments
from pmuvet.report.spreadsheet import write_csv
from pmuvet.report.summary import write_summary

CAPTURE = "serial.log"
REPORT = "report.json"
WRITERS: dict[str, Callable[[Sequence[Run], Path], None]] = {
    "report.html": write_page,
    REPORT: write_json,
    "junit.xml": write_junit,
    "trials.csv": write_csv,
    "summary.txt": write_summary,
}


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


def describe_files(folder: Path) -> str:
    first, *others = WRITERS
    return f"Report: {folder / first}, with {', '.join(others)}"
