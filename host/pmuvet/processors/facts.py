"""The facts that chips.toml can give of a processor."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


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
class Facts:
    """`events`, `counts`, `known`, `select_fields` and `masks_not_bits` add to what a processor inherits.

    A code is hexadecimal: `EVENT`, `EVENT/UMASK` or `FIRST-LAST`, and on NetBurst `ESCR_SELECT/EVENT` or
    `ESCR_SELECT/EVENT/MASK`. The narrowest that matches wins.
    """

    events: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """What each generic name stands for. `generic.read_event` explains the keys."""
    caches: str = ""
    """The part of lists/linux_caches.txt that has its cache events, such as L1-dcache-loads."""
    counts: Mapping[str, str] = field(default_factory=dict)
    """The codes that should equal each of a kernel's quantities."""
    masks_not_bits: Sequence[str] = ()
    """Patterns for the events whose unit mask, by the maker's list, is no union of its bits."""
    select_fields: Sequence[str] = ()
    """The optional fields that its event select may have. On the machine, CPUID decides."""
    has_xop: bool = False

    # Counters, where the maker's list does not say.
    general_codes: Mapping[str, str] = field(default_factory=dict)
    """The codes that only these general counters take."""
    fixed_codes: Mapping[str, str] = field(default_factory=dict)
    merged_codes: str = ""
    """These take an even counter, and the next one for AMD's Merge event."""
    shared_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """NetBurst's codes that mean a different event on each block of counters."""
    has_pebs: bool = False
    """For the events that its maker's list, or else libpfm4, marks so."""
    pebs_codes: str = ""
    """NetBurst's events with PEBS."""

    # What Linux programs.
    period_bits: int = 47
    period_limits: Sequence[Mapping[str, Any]] = ()
    """Fields of `periods.Limit`. The first applies whose `code` and `precise`, if it has them, match."""
    pebs_cycles: Sequence[int] = ()
    """The event that samples cycles with PEBS, below `:ppp` and with it."""

    # Where the judge must treat it otherwise than the rest.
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
    """Where PEBS may not work: each model, stepping and least microcode with which it does."""
    known: Sequence[Known] = ()


def join_facts(tables: Iterable[Mapping[str, Any]]) -> Facts:
    """From the most general table to the most particular."""
    joined: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            if key in ("events", "counts", "known"):
                value = joined.get(key, {}) | value
            elif key in ("select_fields", "masks_not_bits"):
                value = joined.get(key, []) + value
            joined[key] = value
    known = [Known(name, **keys) for name, keys in joined.pop("known", {}).items()]
    return Facts(**joined, known=known)
