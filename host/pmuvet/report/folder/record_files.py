"""Logs with only pmuvet's records, as a bundle has them, and a report on logs from outside its folder."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pmuvet.log.capture import CAPTURE
from pmuvet.log.packed import own_comment


@dataclass
class Records:
    machine: str | None = None
    """Its name in a lab."""
    lines: list[str] = field(default_factory=list)
    """As `read_log` keeps them."""

    @property
    def data(self) -> bytes:
        return "".join(f"{line}\n" for line in self.lines).encode()


def log_files(logs: Sequence[Records]) -> dict[str, Records]:
    """Names them as a run's folder does, or as a stick does if there are several. A machine has a folder."""
    by_machine: dict[str | None, list[Records]] = defaultdict(list)
    for log in logs:
        by_machine[log.machine].append(log)
    return {
        (f"{machine}/" if machine else "") + (f"LOG{number:04}.TXT" if len(own) > 1 else CAPTURE): log
        for machine, own in by_machine.items()
        for number, log in enumerate(own, 1)
    }


def zipped_logs(logs: Sequence[Records]) -> bytes:
    return zipped({name: log.data for name, log in log_files(logs).items()})


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The zip file has no owner and no date, so the same files give the same bytes."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
        archive.comment = own_comment(archive)
    return packed.getvalue()
