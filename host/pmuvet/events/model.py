"""What encoding and decoding give, and how they fail."""

from dataclasses import dataclass, field

from pmuvet.base.errors import UsageError
from pmuvet.processors.event_lists import ListedEvent


class EventError(UsageError):
    """An event string, a register value or a processor's name that cannot be used."""


class UnknownEvent(EventError):
    """This processor's table has no such event or unit mask."""

    likeness = 0.0
    """How near the table comes: up to 1 for an event's name, and 1 more if only the unit mask is unknown."""


class NoLibrary(EventError):
    """libpfm4 is missing, so its names do not work."""


@dataclass(frozen=True)
class Resolved:
    """What the name or the code in an event string stands for."""

    value: int
    qualified: str
    second: int | None
    """The value of the second register that some Intel events need."""
    notes: tuple[str, ...] = ()
    listed: ListedEvent | None = None
    """The maker's event that the string names."""
    alias: str | None = None


@dataclass(frozen=True)
class Encoding:
    typed: str
    qualified: str
    value: int
    """The register as libpfm4 gives it. NetBurst: ESCR << 32 | CCCR."""
    fields: dict[str, int]
    plan_value: int
    """The plan's `event`: without the bits that the driver sets, and on NetBurst for the measuring thread."""
    general: tuple[int, ...] | None
    """The general counters that can count it; None for any."""
    fixed: int | None
    alone: bool
    """The other general counters must be idle."""
    precise: bool
    """It can do PEBS."""
    counts: str | None
    """The kernel's quantity that it should equal."""
    extra: dict[int, int] = field(default_factory=dict)
    """Values, by MSR, that the event needs beside its own register. `plan_value` does not hold them."""
    notes: tuple[str, ...] = ()
    cpu: str = ""
    """The processor, or the kind of core, that it is for."""
    name: str = ""
    """A string for the event without its levels, under the maker's name; empty if only libpfm4 has one."""
    alias: str | None = None
    """The generic name that was typed."""
    pebs_counters: tuple[int, ...] | None = None
    """The general counters on which it can do PEBS, if the maker says."""
    precision: int = 0
    """perf's `:p` to `:ppp`, as 1 to 3."""
    period: int | None = None
    sampled_as: str | None = None
    """The event that Linux puts in its place to sample with that precision."""
    errata: tuple[str, ...] = ()
    """Those that the maker's list gives for it."""
    description: str = ""
    """From the user's own file of events."""


@dataclass(frozen=True)
class Decoding:
    shortest: str
    qualified: str
    fields: dict[str, int]
    unnamed: int
    """The bits of the value that no name covers."""
    notes: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()
    """The maker's names for exactly this value."""

    def __str__(self) -> str:
        return f"{self.shortest} (unnamed bits {self.unnamed:#x})" if self.unnamed else self.shortest
