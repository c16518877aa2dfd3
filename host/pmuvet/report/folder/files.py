"""The files of a report folder."""

import filecmp
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pmuvet.base.errors import UsageError, writing
from pmuvet.findings.deviations import FOLDER
from pmuvet.judge.model import Run
from pmuvet.log.capture import RECORDS
from pmuvet.report.folder.earlier import EARLIER, move_aside, uninterrupted
from pmuvet.report.folder.parts import RunParts, run_parts
from pmuvet.report.folder.public import log_names, public_run
from pmuvet.report.forms.json_report import write_json
from pmuvet.report.forms.junit import write_junit
from pmuvet.report.forms.ktap import write_ktap
from pmuvet.report.forms.spreadsheet import write_csv
from pmuvet.report.forms.summary import write_summary
from pmuvet.report.page import write_page

REPORT = "report.json"
DRAFT_PREFIX = ".pmuvet-draft-"
WRITERS: dict[str, Callable[[Sequence[RunParts], Path], None]] = {
    "report.html": lambda runs, path: write_page([(each.outline, each.article) for each in runs], path),
    REPORT: lambda runs, path: write_json((each.json for each in runs), path),
    "junit.xml": lambda runs, path: write_junit([each.suite for each in runs], path),
    "report.ktap": lambda runs, path: write_ktap([each.suite for each in runs], path),
    "trials.csv": lambda runs, path: write_csv((each.csv for each in runs), path),
    "summary.txt": lambda runs, path: write_summary([each.summary for each in runs], path),
}
_NAMED_FINDING = re.compile(rf'"{FOLDER}/([^"/]+)"'.encode())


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
    if (folder / EARLIER).is_file():
        raise UsageError(f"{folder / EARLIER} is a file, and earlier runs go there; choose another folder")


def refuse_to_overwrite(outputs: Sequence[Path], inputs: Sequence[Path], what: str, remedy: str) -> None:
    for output in outputs:
        if is_among(output, inputs):
            raise UsageError(f"the {what} would overwrite its input {output}; choose another {remedy}")


@contextmanager
def draft_folder(folder: Path) -> Iterator[Path]:
    """If the command is killed, the next one that locks `folder` removes it."""
    with writing(folder):
        scratch = tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder)
    with scratch:
        yield Path(scratch.name)


def write_reports(
    runs: Sequence[Run],
    folder: Path,
    inputs: Sequence[Path] = (),
    old_logs: Sequence[str] = (),
    records: bytes = b"",
) -> None:
    """Gives each run its position."""
    for number, run in enumerate(runs[1:], 2):
        run.position = str(number)
    names = log_names([run.log for run in runs], folder)
    parts = [run_parts(public_run(run, names), len(runs)) for run in runs]
    write_parts(parts, folder, inputs, old_logs, records)


def write_parts(
    runs: Sequence[RunParts],
    folder: Path,
    inputs: Sequence[Path] = (),
    old_logs: Sequence[str] = (),
    records: bytes = b"",
) -> None:
    """Once the new report is on the disk, the old one moves aside with `old_logs`. `inputs` stay."""
    copies = [RECORDS] if records and not is_among(folder / RECORDS, inputs) else []
    findings = {
        name: text
        for run in runs
        for name, text in run.findings.items()
        if not is_among(folder / name, inputs)
    }
    with draft_folder(folder) as draft:
        for name, write in WRITERS.items():
            with writing(folder / name):
                write(runs, draft / name)
        for name in copies:
            with writing(folder / name):
                (draft / name).write_bytes(records)
        with writing(folder / FOLDER):
            (draft / FOLDER).mkdir()
            for name, text in findings.items():
                (draft / name).write_text(text, encoding="utf-8")
            if findings:
                (folder / FOLDER).mkdir(exist_ok=True)
        # report.json comes last, so a program that waits for it finds the rest.
        names = sorted([*copies, *findings, *WRITERS], key=REPORT.__eq__)
        for name in names:
            with writing(folder / name), (draft / name).open("ab") as file:
                os.fsync(file)
        old = [
            name
            for name in (*findings, *report_files(folder, inputs), *old_logs)
            if os.path.lexists(folder / name)
        ]
        with uninterrupted():
            if filecmp.cmpfiles(folder, draft, old, shallow=False)[0] != old:
                move_report_aside(folder, old)
            for name in names:
                with writing(folder / name):
                    (folder / name).parent.mkdir(exist_ok=True)
                    (draft / name).replace(folder / name)


def report_files(folder: Path, inputs: Sequence[Path] = ()) -> list[str]:
    """The names that the folder's report may have. Of its findings, those that it lists, less `inputs`."""
    found = sorted(path for path in (folder / FOLDER).glob("*") if path.suffix in (".toml", ".txt", ".asm"))
    named = _named_findings(folder / REPORT) if found and (folder / REPORT).is_file() else set()
    listed = [path for path in found if os.fsencode(path.name) in named]
    # An experiment that stays needs its kernel.
    given = {path.name.partition(".")[0] for path in listed if is_among(path, inputs)}
    leaving = (path for path in listed if path.suffix != ".asm" or path.stem not in given)
    names = (*(f"{FOLDER}/{path.name}" for path in leaving), RECORDS)
    return [*(name for name in names if not is_among(folder / name, inputs)), *WRITERS]


def _named_findings(report: Path) -> set[bytes]:
    with report.open("rb") as lines:
        return {name for line in lines for name in _NAMED_FINDING.findall(line)}


def move_report_aside(folder: Path, names: Sequence[str]) -> None:
    move_aside(folder, names)
    if any(name.startswith(f"{FOLDER}/") for name in names):
        with suppress(OSError):  # The user's own files may be left in it.
            (folder / FOLDER).rmdir()


def is_among(path: Path, others: Sequence[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def describe_files(folder: Path) -> str:
    first, *others = WRITERS
    return f"Report: {folder / first}, with {', '.join(others)}"
