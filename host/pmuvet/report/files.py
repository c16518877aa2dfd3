"""The files of a report folder."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pmuvet.errors import UsageError, writing
from pmuvet.judge.model import Run
from pmuvet.log.capture import CAPTURE as CAPTURE
from pmuvet.report.document import write_json
from pmuvet.report.junit import write_junit
from pmuvet.report.ktap import write_ktap
from pmuvet.report.page import write_page
from pmuvet.report.reproducer import FOLDER, finding_files
from pmuvet.report.spreadsheet import write_csv
from pmuvet.report.summary import write_summary

REPORT = "report.json"
NOT_STARTED = "not-started"
"""The subfolder for a run that has nothing to put in the place of an earlier one."""
DRAFT_PREFIX = ".pmuvet-draft-"
WRITERS: dict[str, Callable[[Sequence[Run], Path], None]] = {
    "report.html": write_page,
    REPORT: write_json,
    "junit.xml": write_junit,
    "report.ktap": write_ktap,
    "trials.csv": write_csv,
    "summary.txt": write_summary,
}


def prepare_folder(folder: Path) -> None:
    """Fails early if the report cannot be written there. Changes no file."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error
    for path in (folder / name for name in WRITERS):
        if path.exists():
            path.open("ab").close()


def refuse_to_overwrite(outputs: Sequence[Path], inputs: Sequence[Path], what: str, remedy: str) -> None:
    for output in outputs:
        if _is_among(output, inputs):
            raise UsageError(f"the {what} would overwrite its input {output}; choose another {remedy}")


def write_reports(runs: Sequence[Run], folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Replaces the folder's report only once every file of the new one is on the disk."""
    experiments = finding_files(runs)
    with writing(folder):
        scratch = tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder)
    with scratch:
        draft = Path(scratch.name)
        for name, write in WRITERS.items():
            with writing(folder / name):
                write(runs, draft / name)
        with writing(folder / FOLDER):
            (draft / FOLDER).mkdir()
            for name, text in experiments.items():
                (draft / name).write_text(text, encoding="utf-8")
            if experiments:
                (folder / FOLDER).mkdir(exist_ok=True)
        # report.json comes last, so a program that waits for it finds the rest.
        names = sorted([*experiments, *WRITERS], key=REPORT.__eq__)
        for name in names:
            with writing(folder / name), (draft / name).open("ab") as file:
                os.fsync(file)
        _remove_experiments(folder, [*inputs, *(folder / name for name in experiments)])
        for name in names:
            with writing(folder / name):
                (folder / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(folder / name)


def remove_reports(folder: Path, inputs: Sequence[Path] = ()) -> None:
    _remove_experiments(folder, inputs)
    for name in WRITERS:
        (folder / name).unlink(missing_ok=True)


def _remove_experiments(folder: Path, spared: Sequence[Path]) -> None:
    """Only those that the folder's report lists: any other file there is the user's."""
    found = list((folder / FOLDER).glob("*.toml"))
    if not found or not (folder / REPORT).is_file():
        return
    report = (folder / REPORT).read_bytes()
    for path in found:
        if os.fsencode(f'"{FOLDER}/{path.name}"') in report and not _is_among(path, spared):
            path.unlink()
    with suppress(OSError):
        (folder / FOLDER).rmdir()


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def describe_files(folder: Path) -> str:
    first, *others = WRITERS
    return f"Report: {folder / first}, with {', '.join(others)}"
