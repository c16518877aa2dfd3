"""Puts a new image in the place of an old one, and loses neither that one's logs nor, on failure, itself."""

import errno
import os
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from pmuvet.base.errors import writing
from pmuvet.image.logs import stick_logs


def save_logs(image: Path) -> Path | None:
    """Copies the logs on the image, if it has any, to a new folder beside it."""
    logs = stick_logs(image) if image.is_file() else []
    if not logs:
        return None
    names = (f"{image.name}.logs-{number}" if number > 1 else f"{image.name}.logs" for number in count(1))
    folder = next(path for path in map(image.with_name, names) if not os.path.lexists(path))
    with writing(folder), tempfile.TemporaryDirectory(prefix=".pmuvet-", dir=image.parent) as scratch:
        draft = Path(scratch, "logs")
        draft.mkdir()
        for log in logs:
            with (draft / Path(log.name).name).open("wb") as file:
                file.writelines(log.chunks)
                file.flush()
                os.fsync(file)
        draft.rename(folder)
    return folder


def replace_file(source: Path, path: Path) -> None:
    """`path` is as it was, or has all of `source`. It keeps its mode and owner, and a link is followed."""
    target = Path(os.path.realpath(path))
    if target.exists():
        path.open("ab").close()
    try:
        with writing(path), tempfile.TemporaryDirectory(prefix=".pmuvet-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            shutil.copyfile(source, draft)
            with draft.open("ab") as file:
                os.fsync(file)
            if target.exists():
                with suppress(OSError):  # FAT has neither.
                    shutil.copymode(target, draft)
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            draft.replace(target)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS, errno.ENOENT):
            raise
        # The file may be writable where its folder is not, as one mounted into a container is.
        shutil.copyfile(source, path)
