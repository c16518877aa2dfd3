"""Runs the programs that make and read images."""

import errno
import os
import subprocess
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import find_program


def run_program(folder: Path, command: list[str], text: str = "") -> bytes:
    done = subprocess.run(command, cwd=folder, input=text.encode(), capture_output=True)
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())
        for number in errno.ENOSPC, errno.EDQUOT:
            if os.strerror(number) in cause:
                raise OSError(number, os.strerror(number), str(folder))
        raise UsageError(f"{Path(command[0]).name} failed: {cause}")
    return done.stdout


def mtools(name: str, disk: Path, offset: int, *arguments: str) -> bytes:
    # mtools gives meaning to characters in an image's path, so it only ever sees a plain relative one.
    command = [find_program(name, "mtools"), "-i", f"{disk.name}@@{offset}", *arguments]
    return run_program(disk.parent, command)
