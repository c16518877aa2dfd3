"""Moves what is in a command's way to `earlier/1`, `earlier/2` and so on, where nothing is ever replaced."""

import os
import shutil
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pmuvet.base.errors import printable, writing

EARLIER = "earlier"
KEPT = "Kept "
"""Begins each line that says where earlier work is."""


def move_aside(folder: Path, names: Iterable[str]) -> None:
    """Those that exist, in this order, to one new folder."""
    present = [name for name in dict.fromkeys(names) if os.path.lexists(folder / name)]
    if not present:
        return
    with uninterrupted(), _new_folder(folder) as aside:
        # On a full disk this is what fails, so it comes before any move.
        for parent in {(aside / name).parent for name in present}:
            parent.mkdir(exist_ok=True)
        for name in present:
            (folder / name).rename(aside / name)
        say_kept("the earlier run" if len(present) > 1 else f"the earlier {present[0]}", aside)


def move_subfolder_aside(subfolder: Path) -> None:
    with uninterrupted(), _new_folder(subfolder.parent) as aside:
        subfolder.replace(aside)
        say_kept(f"what was in {subfolder.name}", aside)


def copy_aside(file: Path) -> None:
    """For a file that must never be missing."""
    with uninterrupted(), _new_folder(file.parent) as aside:
        shutil.copyfile(file, aside / file.name)
        say_kept(f"the earlier {file.name}", aside)


def say_kept(what: str, where: Path) -> None:
    print(printable(f"{KEPT}{what} in {where}"), file=sys.stderr)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    parent = folder / EARLIER
    with writing(parent):
        parent.mkdir(exist_ok=True)
        number = max((int(name) for name in os.listdir(parent) if name.isdecimal()), default=0)
        aside = parent / str(number + 1)
        aside.mkdir()
        try:
            yield aside
        except OSError:
            with suppress(OSError):
                aside.rmdir()
            raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and its kin wait until the end, so that they do not part a log from its report."""
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {each: signal.signal(each, lambda number, _: held.append(number)) for each in numbers}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in held:
            signal.raise_signal(number)
