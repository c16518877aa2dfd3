"""Reads files and folders of microcode, Intel's and AMD's, and chooses among their updates."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.processors import amd_microcode, intel_microcode
from pmuvet.processors.signature import Signature
from pmuvet.processors.update import Update

MOST_BYTES = 8 << 20


def read_microcode(paths: Sequence[Path], signature: Signature | None = None) -> bytes:
    """Of a folder's updates, only those for the signature, if that is known."""
    updates: list[Update] = []
    for path in paths:
        if not path.is_dir():
            updates += _read(path)
            continue
        own = [each for file in update_files(path) for each in _read(file) if each.is_for(signature)]
        if signature and not own:
            name = f"{signature.family:02x}-{signature.model:02x}-{signature.stepping:02x}"
            raise UsageError(f"{path} has no update for this processor, {name}")
        updates += own
    return _join(updates)


def update_files(folder: Path) -> list[Path]:
    if files := sorted(each for each in folder.iterdir() if each.is_file() and _is_microcode(each)):
        return files
    raise UsageError(f"{folder} has no file of Intel's or AMD's microcode")


def revisions_for(updates: bytes, signature: Signature | None = None) -> list[int]:
    """In rising order."""
    return sorted({each.revision for each in _split(updates) if each.is_for(signature)})


def up_to(updates: bytes, revision: int) -> bytes:
    return _join(each for each in _split(updates) if each.revision <= revision)


def _join(updates: Iterable[Update]) -> bytes:
    """Intel's come first, where their sizes keep them aligned."""
    return b"".join(sorted((each.data for each in updates), key=amd_microcode.is_container))


def _is_microcode(path: Path) -> bool:
    """A folder may also hold a licence, notes or signatures."""
    with path.open("rb") as file:
        return file.read(4) in (intel_microcode.MAGIC, amd_microcode.MAGIC)


def _read(path: Path) -> Iterator[Update]:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if not data:
        raise UsageError(f"{path} is empty; it should hold microcode updates")
    if len(data) > MOST_BYTES:
        raise UsageError(f"{path} is over 8 MiB; give only the microcode for your processors")
    try:
        yield from _split(data)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def _split(data: bytes) -> Iterator[Update]:
    offset = 0
    while offset < len(data):
        rest = memoryview(data)[offset:]
        maker = amd_microcode if amd_microcode.is_container(rest) else intel_microcode
        try:
            updates, length = maker.read_first(rest)
        except ValueError as error:
            raise ValueError(f"the microcode update at byte {offset} {error}") from None
        yield from updates
        offset += length
