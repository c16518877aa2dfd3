"""Logs with only pmuvet's records, as a bundle has them, and a report on logs from outside its folder."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
    return dict(zip(file_names([log.machine for log in logs]), logs, strict=True))


def file_names(machines: Sequence[str | None]) -> Iterator[str]:
    """For a log of each: as in a run's folder, or on a stick if there are several. A machine has a folder."""
    totals, seen = Counter(machines), Counter[str | None]()
    for machine in machines:
        seen[machine] += 1
        name = f"LOG{seen[machine]:04}.TXT" if totals[machine] > 1 else CAPTURE
        yield f"{machine}/{name}" if machine else name


def zipped_logs(logs: Sequence[Records]) -> bytes:
    return zipped((name, log.data) for name, log in log_files(logs).items())


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """The zip file has no owner and no date, so the same files give the same bytes."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
        archive.comment = own_comment(archive)
    return packed.getvalue()
