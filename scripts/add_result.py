"""Adds a bundle to results/hardware (results/README.md). Of the bundle, only its records are trusted."""

import argparse
import gzip
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from stored import RESULTS

from pmuvet.base.errors import UsageError, printable, unknown
from pmuvet.base.exit_status import run_and_exit
from pmuvet.judge.model import Run
from pmuvet.log.capture import CAPTURE
from pmuvet.report.folder.bundling import current_records
from pmuvet.report.folder.record_files import Records
from pmuvet.report.words import machine, wording
from pmuvet.run.judging import report_on_records

_KINDS = {
    "hardware": "A run on real hardware.",
    "virtual": "A run in a guest on real hardware. Its verdicts are on the virtual PMU, not on the chip.",
}


def add_result(bundle: Path, name: str, lab_machine: str | None, hardware: Path) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,63}", name):
        raise UsageError(f"bad NAME {name!r}; use small letters, digits, dots and dashes, as in i7-5775c")
    kept = hardware / name
    if os.path.lexists(kept):
        raise UsageError(f"{kept} exists; choose another NAME")
    log = _one_machine(current_records(bundle), lab_machine)
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as scratch:
        runs = report_on_records({CAPTURE: log}, Path(scratch))
        summary = Path(scratch, "summary.txt").read_bytes()
    files = {
        "README.md": _readme(name, _vetted(runs)).encode(),
        "summary.txt": summary,
        f"{CAPTURE}.gz": gzip.compress(log.data, mtime=0),
    }
    hardware.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pmuvet-", dir=hardware) as scratch:
        draft = Path(scratch, name)
        draft.mkdir()
        for file, data in files.items():
            (draft / file).write_bytes(data)
        draft.rename(kept)
    print(f"Added {kept}. Put in its README.md what no log shows, such as the firmware's settings.")


def _one_machine(logs: Sequence[Records], name: str | None) -> Records:
    """A stick has a log for each boot. They are joined."""
    names = list(dict.fromkeys(log.machine for log in logs if log.machine))
    if name and name not in names:
        raise unknown("MACHINE", name, names)
    if not name and len(names) > 1:
        raise UsageError(f"the bundle is a lab's; give MACHINE, one of: {', '.join(names)}")
    return Records(None, [line for log in logs if not name or log.machine == name for line in log.lines])


def _vetted(runs: Sequence[Run]) -> Run:
    """The last that describes the machine."""
    known = [run for run in runs if run.boot.machine]
    if not known:
        raise UsageError("the log has no machine record, so it may be simulated")
    if any(machine.source(run.boot) == "simulated" for run in known):
        raise UsageError("the log is simulated, and results/hardware is for real chips")
    if len({(machine.facts(run.boot)["Identity"], machine.source(run.boot)) for run in known}) > 1:
        raise UsageError("the bundle has runs of several machines; bundle each one's log alone")
    return known[-1]


def _readme(name: str, run: Run) -> str:
    """The log's own words are in a code block, where they stay text."""
    facts = wording.facts(run) | {"Result": wording.conclusion(run)}
    rows = "".join(f"    {label + ':':12}{printable(text)}\n" for label, text in facts.items())
    return (
        f"# {name}\n\n{_KINDS[machine.source(run.boot)]}\n\n{rows}\n"
        f"[summary.txt](summary.txt) has the verdicts. "
        f"For the whole report: `pmuvet report results/hardware/{name} -o out`\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("name")
    parser.add_argument("--machine", help="one of a lab's")
    parser.add_argument("--into", type=Path, default=RESULTS / "hardware")
    given = parser.parse_args()
    if not (given.bundle and given.name):
        raise UsageError("write: make add-result BUNDLE=FILE.zip NAME=NAME")
    add_result(Path(given.bundle).expanduser(), given.name, given.machine, given.into)


if __name__ == "__main__":
    run_and_exit(main)
