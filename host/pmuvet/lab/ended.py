"""Notes which machines have given a result, so that `lab --resume` runs only the others."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pmuvet.base.errors import Status, UsageError, writing
from pmuvet.lab.children import Child
from pmuvet.report.folder.files import REPORT

_FILE = ".pmuvet-ended"
_RESULTS = (Status.EXPLAINED, Status.UNEXPLAINED)


def start_afresh(folder: Path) -> None:
    with writing(folder / _FILE):
        (folder / _FILE).write_text("")


def has_result(child: Child) -> bool:
    return child.status in _RESULTS and child.report_folder == child.folder


def note_ended(folder: Path, child: Child) -> None:
    if has_result(child):
        with writing(folder / _FILE), (folder / _FILE).open("a") as file:
            file.write(f"\n{_fingerprint(child)} {child.status}")


def take_ended(folder: Path, children: Sequence[Child]) -> None:
    """Gives each child the result that it has, unless its options, files or report have changed."""
    if not (folder / _FILE).is_file():
        raise UsageError(f"{folder} holds no lab's run to resume; leave out --resume")
    statuses = dict(line.partition(" ")[::2] for line in (folder / _FILE).read_text().splitlines())
    for child in children:
        with suppress(FileNotFoundError, ValueError, KeyError):
            child.earlier_status = int(statuses[_fingerprint(child)])


def _fingerprint(child: Child) -> str:
    machine = child.machine
    files = [child.folder / REPORT, *machine.options.inputs, *filter(None, [machine.log])]
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
    # How long it waited for the machine changes no result.
    command = machine.own_command(child.folder), machine.lease and machine.lease.member
    return hashlib.sha256(json.dumps([command, dict(machine.expected), stamps]).encode()).hexdigest()
