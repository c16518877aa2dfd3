"""What goes into a bundle: the records of a folder's current run (docs/lab.md)."""

import json
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.image.logs import LogStream, find_streams
from pmuvet.log.capture import RECORDS
from pmuvet.log.packed import own_comment
from pmuvet.log.reader import read_log
from pmuvet.log.records import Damaged
from pmuvet.report.folder.files import REPORT
from pmuvet.report.folder.record_files import Records

LISTING = "README.txt"
HOW_TO_CONTRIBUTE = (
    "To contribute a run from real hardware, send the bundle to pmuvet's maintainers,\n"
    "or add it to a checkout of pmuvet and send the commit:\n"
    "  make add-result BUNDLE=FILE.zip NAME=i7-5775c"
)
_FORMS = {
    "report.html": "the report, for a browser",
    "summary.txt": "the verdicts, for a mail",
    REPORT: "every check and trial, for programs",
    "trials.csv": "every trial, for a spreadsheet",
    "junit.xml": "the checks, for CI",
    "report.ktap": "the checks, as KTAP",
}


def current_records(path: Path) -> list[Records]:
    """Of a run's folder, a lab's, or anything else that `report` reads."""
    reported = _reported_boots(path)
    if None in reported or not reported or (path / RECORDS).exists():
        return _records(path, set().union(*reported.values()) if reported else None)
    return [
        Records(machine, log.lines)
        for machine, boots in reported.items()
        for log in (_records(path / str(machine), boots) if boots else [Records()])
    ]


def _reported_boots(path: Path) -> dict[str | None, set[str]]:
    """By the machine's name, which is None outside a lab. Empty if there is no report."""
    boots: dict[str | None, set[str]] = {}
    if not (path / REPORT).is_file():
        return boots
    try:
        for run in json.loads((path / REPORT).read_bytes())["runs"]:
            name = run.get("name")
            if name is not None and (not name or "." in name or "/" in name):
                raise ValueError(name)
            boots.setdefault(name, set()).update(filter(None, [run["boot"]]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{path / REPORT} is not pmuvet's report; give the log itself") from None
    return boots


def _records(path: Path, reported: Collection[str] | None) -> list[Records]:
    if reported is not None and not reported:
        raise UsageError(f"the run in {path} never started; to pack a stale boot, give its log itself")
    logs: Sequence[LogStream] = find_streams(path / RECORDS if (path / RECORDS).exists() else path)
    records = [Records(log.machine) for log in logs]
    boots = [
        boot for log, kept in zip(logs, records, strict=True) for boot in read_log(log.chunks, kept.lines)
    ]
    if reported is None:
        return records
    if not {boot.id for boot in boots}.issuperset(reported):
        raise UsageError(f"the report in {path} is on a log that is not there; give that log itself")
    own = {*reported, *(name for boot in boots if boot.id in reported for name in boot.supersedes)}
    return [Records(log.machine, _without_stale(log.lines, own)) for log in records]


def _without_stale(lines: list[str], own: Collection[str]) -> list[str]:
    """Stale boots are those that spoke before the run's first, as in a console server's replay."""
    boots = [None if line == Damaged.text else line.split(" ", 2)[1] for line in lines]
    first = next((index for index, boot in enumerate(boots) if boot in own), 0)
    if not (stale := set(filter(None, boots[:first]))):
        return lines
    return [line for line, boot in zip(lines[first:], boots[first:], strict=True) if boot not in stale]


def describe_contents(files: Collection[str], logs: Mapping[str, Records]) -> Iterator[str]:
    width = max(map(len, files))
    for name in files:
        what = _describe_log(logs[name]) if name in logs else _FORMS.get(name, "a finding")
        yield f"  {name:{width}}  {what}"
    yield f"  {LISTING:{width}}  this list"
    yield "The records name the processor, the board and its firmware, and quote any experiments of yours."
    if any(log.machine for log in logs.values()):
        yield "Each machine has the name that the lab file, labgrid or Slurm gives it."
    yield "All else that the console showed is left out. `pmuvet report` reads the bundle."


def _describe_log(log: Records) -> str:
    damaged = log.lines.count(Damaged.text)
    marks = f", and a mark for each damaged one: {damaged:,}" if damaged else ""
    return f"pmuvet's records: {len(log.lines) - damaged:,}{marks}"


def is_bundle(path: Path) -> bool:
    """Whether pmuvet made it, and nobody has changed it since."""
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        if path.is_file():
            with zipfile.ZipFile(path) as archive:
                return LISTING in archive.namelist() and archive.comment == own_comment(archive)
    return False


def holds_only(bundle: Path, logs: Mapping[str, Records]) -> bool:
    """Whether each record in a bundle is among those logs' too."""
    kept = {line for log in logs.values() for line in log.lines}
    return all(kept.issuperset(log.lines) for log in _records(bundle, None))
