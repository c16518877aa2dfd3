"""Where the judge must treat a processor otherwise than the rest (exceptions.toml)."""

import functools
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from pmuvet.processors.catalogue import load_processors


@dataclass(frozen=True)
class Known:
    """A way in which sound chips miss an exact count. A key that is left out restricts nothing."""

    id: str
    text: str
    effect: str = ""
    """`more`, or `silent` for a counter that stands still."""
    counts: str = ""
    """The quantity that the event should equal."""
    kernels_with: str = ""
    """A quantity that the kernel must declare."""
    counters: Sequence[str] = ()
    user_only: bool = False
    share: float | None = None
    """The largest error, as a share of the expected count."""
    unless_steady: bool = False
    """It does not cover a counter that is out by the same amount in every try."""
    is_erratum: bool = False
    """The event is wrong there, though the chip is as its maker says."""


@dataclass(frozen=True)
class Exceptions:
    has_thread_modes: bool = False
    """Its counters have NetBurst's active-thread field."""
    varies_at_enabling: bool = False
    """A count may be a few events out, by the state in which its counter was enabled."""
    ignored_counters: Sequence[str] = ()
    """Their trials decide nothing."""
    masks_lvt: bool = True
    """Its overflow interrupts mask their LVT entry, which tells them from other NMIs."""
    event_number_bits: int = 8
    exit_erratum: str = ""
    """The erratum by which it counts a guest's exits."""
    exits_add: Sequence[str] = ("instructions", "branches", "taken", "far")
    """The quantities that an exit may then raise."""
    sound_pebs: Sequence[Sequence[int]] = ()
    """For models of family 6 whose PEBS may not work: each stepping and least microcode where it does."""
    known: Sequence[Known] = ()


@functools.cache
def exceptions_of(name: str, driver: str) -> Exceptions:
    """Takes what a log says of a core. A processor that this version does not know has its driver's."""
    processor = next((each for each in load_processors() if each.name == name), None)
    fields: dict[str, Any] = {}
    known = []
    for row in tomllib.loads(files(__package__).joinpath("exceptions.toml").read_text())["row"]:
        cpus = row.pop("cpus", [driver])
        if driver in cpus or (processor and processor.is_among(cpus)):
            known += [Known(**row.pop("known"))] if "known" in row else []
            fields |= row
    return Exceptions(**fields, known=known)
