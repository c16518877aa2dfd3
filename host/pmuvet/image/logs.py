"""Finds logs: in a capture, a zip file, a run's folder, or a stick that is mounted, a device or an image."""

import json
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from pmuvet.base.errors import UsageError
from pmuvet.base.limits import LOG_BYTES, LOG_LINE_BYTES, MIB, read_chunks, too_large
from pmuvet.base.tools import find_program
from pmuvet.image.grub import SECTOR
from pmuvet.image.programs import mtools, run_program
from pmuvet.log.capture import CAPTURE, MACHINE_OUTPUT, NOT_STARTED, RECORDS
from pmuvet.log.packed import format_of, open_member, own_comment, unpacked, unpacking, unread_format
from pmuvet.log.records import MARKER

_LOG_NAME = re.compile(r"LOG\d{4}\.TXT", re.IGNORECASE)
_MACHINE = re.compile(r"[\w-]+", re.ASCII)
_CAPTURES = [f"{CAPTURE}{suffix}" for suffix in ("", ".gz", ".xz", ".bz2")]
_BOOT_SIGNATURE = 510, b"\x55\xaa"
_ISO_SIGNATURE = 0x8000, b"\x01CD001\x01"


@dataclass(frozen=True)
class LogStream:
    """A log that is read as it is used, once, so that its chatter is never held."""

    name: str
    chunks: Iterable[bytes]
    file: Path
    """The file or device that holds it."""
    machine: str | None = None
    """Its name in a lab, if it is from a lab's folder or bundle."""


def find_streams(path: Path) -> list[LogStream]:
    if path.is_dir():
        files = _log_files(path)
        if not files and (machines := list(_machine_logs(path))):
            return machines
        if not files and (path / RECORDS).is_file():
            return _file_logs(path / RECORDS)
        if not files:
            raise UsageError(f"{path} holds no log: no {CAPTURE}, LOGnnnn.TXT or PMUVET/LOGnnnn.TXT")
        return [stream_capture(file) for file in files]
    if _packing(path):
        return _file_logs(path)
    if _has(path, *_ISO_SIGNATURE):
        raise UsageError(f"{path} holds no log: an ISO is read-only; give the serial capture")
    if path.is_block_device() or _has(path, *_BOOT_SIGNATURE):
        logs = list(_disk_logs(path))
        if not logs:
            raise UsageError(f"{path} holds no log: no PMUVET/LOGnnnn.TXT, which only a UEFI boot writes")
        return logs
    return [stream_capture(path)]


def stick_logs(image: Path) -> list[LogStream]:
    """None, if the file is not a disk's image."""
    return list(_disk_logs(image)) if _has(image, *_BOOT_SIGNATURE) else []


def stream_capture(path: Path) -> LogStream:
    """The logs of a zip file come one after another."""
    return LogStream(str(path), _all_chunks(path), path)


def _all_chunks(path: Path) -> Iterator[bytes]:
    for log in _file_logs(path):
        yield from log.chunks


def _file_logs(path: Path) -> list[LogStream]:
    if _packing(path) != "zip":
        return [LogStream(str(path), _chunks(str(path), path), path)]
    with unpacking(str(path)), zipfile.ZipFile(path) as archive:
        is_ours = archive.comment == own_comment(archive)
        members = _log_members(archive.infolist(), is_ours)
    if not members:
        raise UsageError(f"{path} is a zip file with no log: no {CAPTURE}, LOGnnnn.TXT, *.log or *.txt")
    if sum(member.file_size for member in members) > LOG_BYTES:
        raise too_large(path, LOG_BYTES)
    logs = []
    for member in members:
        name, folder = f"{path}/{member.filename}", member.filename.rpartition("/")[0]
        machine = folder if is_ours and _MACHINE.fullmatch(folder) else None
        logs.append(LogStream(name, _chunks(name, path, member, len(members)), path, machine))
    return logs


def _log_members(members: Sequence[zipfile.ZipInfo], is_ours: bool) -> list[zipfile.ZipInfo]:
    """Logs by pmuvet's names, less earlier runs in their subfolders; or else whatever may be a capture."""
    files = {PurePosixPath(each.filename): each for each in members if not each.is_dir()}
    files = {path: each for path, each in files.items() if not path.name.startswith(".")}
    if ours := [path for path in files if path.name in _CAPTURES or _LOG_NAME.fullmatch(path.name)]:
        folders = {path.parent for path in ours}
        current = (path for path in sorted(ours) if folders.isdisjoint(path.parent.parents))
        return [files[path] for path in (ours if is_ours else current)]
    for suffix in ".log", ".txt":
        if named := [each for path, each in files.items() if suffix in map(str.lower, path.suffixes)]:
            return named
    return list(files.values()) if len(files) == 1 else []


def _chunks(
    name: str, path: Path, member: zipfile.ZipInfo | None = None, sharers: int = 1
) -> Iterator[bytes]:
    length = 0  # Of the line that is open. A chunk is far shorter than the longest line.
    with unpacking(name), ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb", buffering=0))
        if member:
            file = open_member(name, stack.enter_context(zipfile.ZipFile(file)), member)
        content = unpacked(name, file)
        # The members of a zip file that are packed once more share the limit.
        most = max(LOG_BYTES // sharers, member.file_size if member else 0)
        archive, has_records = format_of(content), False
        for chunk in read_chunks(path, most, content):
            lines = chunk.replace(b"\r", b"\n")
            head, ending, _ = lines.partition(b"\n")
            length += len(head)
            if length > LOG_LINE_BYTES:
                raise UsageError(f"{name} is not a log: it has a line of over {LOG_LINE_BYTES // MIB} MiB")
            if ending:
                length = len(lines.rpartition(b"\n")[2])
            has_records = has_records or MARKER in chunk
            yield chunk
    if archive and not has_records:
        raise unread_format(name, archive)
    if name.endswith(".gz") and not (has_records or member or _packing(path)):
        raise UsageError(f"{name}: Not a gzipped file, nor a log")


def _packing(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return format_of(file)


def _has(path: Path, offset: int, signature: bytes) -> bool:
    # Looking into a pipe would use up its bytes.
    if not (path.is_file() or path.is_block_device()):
        return False
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(len(signature)) == signature


def _log_files(folder: Path) -> list[Path]:
    folders = [folder, *(sub for sub in folder.iterdir() if sub.name.upper() == "PMUVET" and sub.is_dir())]
    files = [file for sub in folders for file in sub.iterdir() if _LOG_NAME.fullmatch(file.name)]
    files.sort(key=lambda file: str(file).upper())
    return [file for file in (*(folder / name for name in _CAPTURES), *files) if file.is_file()]


def _machine_logs(lab: Path) -> Iterator[LogStream]:
    """The latest of each machine in a lab's folder."""
    for folder in sorted(each.parent for each in lab.glob(f"*/{MACHINE_OUTPUT}")):
        latest = folder / NOT_STARTED if (folder / NOT_STARTED / CAPTURE).is_file() else folder
        if _MACHINE.fullmatch(folder.name) and (_log_files(latest) or (latest / RECORDS).is_file()):
            yield from (replace(log, machine=folder.name) for log in find_streams(latest))


def _disk_logs(path: Path) -> Iterator[LogStream]:
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        disk = Path(folder, "disk.img")
        disk.symlink_to(path.absolute())
        for offset in _volume_offsets(disk):
            for name in _log_names(disk, offset):
                data = mtools("mtype", disk, offset, f"::PMUVET/{name}")
                yield LogStream(f"{path}/PMUVET/{name}", [data], path)


def _volume_offsets(disk: Path) -> list[int]:
    """A partition's own device has no table, and a cut image none that is valid: both are still read."""
    sfdisk = find_program("sfdisk", "fdisk")
    with suppress(UsageError, KeyError, ValueError):
        listing = run_program(disk.parent, [sfdisk, "--json", disk.name])
        # Remarks on the table, as on one that was copied to a larger stick, may come first.
        table = json.loads(listing[listing.index(b"{") :])["partitiontable"]
        return [part["start"] * table.get("sectorsize", SECTOR) for part in table["partitions"]]
    return [0, 1 << 20]


def _log_names(disk: Path, offset: int) -> list[str]:
    # A missing program must not pass for a volume without logs.
    find_program("mdir", "mtools")
    try:
        listing = mtools("mdir", disk, offset, "-b", "::PMUVET").decode(errors="replace")
    except UsageError:
        return []
    names = (line.rpartition("/")[2] for line in listing.splitlines())
    return sorted(filter(_LOG_NAME.fullmatch, names), key=str.upper)
