"""What a log says, before any judgement."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pmuvet.base.fields import parse_fields
from pmuvet.log.rings import exchange_levels, may_name_a_level
from pmuvet.log.scans import ANY_COUNTER, SMI_SIGNS, Item, Scans
from pmuvet.processors.catalogue import facts_of
from pmuvet.processors.facts import Facts

Fields = dict[str, str]


class Point(NamedTuple):
    """One combination of a group's swept keys."""

    counter: str
    thread: int
    sibling: str
    mode: str
    period: int | None
    turns: int | None
    share: int | None
    preload: int | None
    filter: int | None


class Companion(NamedTuple):
    """A counter of a group's `also`."""

    owner: str
    counter: str
    event: str


class Cpu(NamedTuple):
    """A logical processor that the runner could use."""

    apic_id: int
    kind: tuple[str, str]
    """The core type and the native model of CPUID leaf 0x1A."""
    socket: int
    core: int
    """As `--cores` numbers them."""
    os_number: int | None
    obstacle: str
    """Why it has no usable PMU."""


class Outcome(NamedTuple):
    """The numbers of one try, which only its group's measure can interpret."""

    numbers: tuple[int, ...]
    expected: int | None
    base: int | None


NOTHING: Counter[Any] = Counter()
EVIDENCE = ("cpu", "base", "over", "learnt", "gaps", "armed", "counted", "hist", "pieces", "given")
"""The fields of a trial that report.json passes on as they are."""
DETAILS = (*EVIDENCE, "regs", "smi", "fault", "writes", "sibling_writes")


@dataclass(eq=False, slots=True)
class Trial:
    """A point's tries, over all passes and continuation records.

    Most of its tallies stay empty and are then shared, so each is replaced, never changed.
    """

    point: Point
    line: int
    text: str
    """Its first record."""
    outcomes: Counter[Outcome] = field(default_factory=lambda: NOTHING)
    redone: Counter[str] = field(default_factory=lambda: NOTHING)
    invalid: Counter[str] = field(default_factory=lambda: NOTHING)
    positions: Counter[int] = field(default_factory=lambda: NOTHING)
    totals: Counter[str] = field(default_factory=lambda: NOTHING)
    """`seen`, `wrapped`, `late` and `ticks`, where the log gives them."""
    witness: int | None = None
    fault: str | None = None
    number: int | None = None
    """Among the trials of its boot."""
    pieces: int = 1
    """The short windows that were added up to make each of its own."""
    smi_blind_us: int = 0
    """The longest SMI that could have passed unnoticed, where the windows were long and only timed."""
    late_ns: int | None = None
    """The longest time from a window's closing to its interrupt."""
    cpus: tuple[int, ...] = ()
    """The APIC IDs of the processors that each gave these tries."""
    details: Fields = field(default_factory=dict)
    """The DETAILS of its first record."""
    item: Item | None = None
    """The kernel or the snippet, if it is a cell of a scan."""

    @property
    def could_hide_smi(self) -> bool:
        return self.smi_blind_us > 0

    @property
    def saw_smis(self) -> bool:
        """Whether a try was disturbed by an SMI, or by a gap that looks like one."""
        tallies = filter(None, (self.redone, self.invalid))
        return any(tally[reason] for tally in tallies for reason in SMI_SIGNS)

    @property
    def fields(self) -> Fields:
        """Of its first record. They are read anew each time, since a log may have a million trials."""
        return parse_fields(self.text)

    @property
    def was_reset(self) -> bool:
        """Whether it hung or reset the machine in an earlier boot."""
        return self.fault == "reset"

    @property
    def is_all_late(self) -> bool:
        """It had interrupts, and each came after its window had closed."""
        return 0 < self.totals.get("late", 0) >= self.totals["seen"]


@dataclass(eq=False)
class Group:
    number: int
    fields: Fields
    ring: int
    planned: int
    trials: dict[Point | tuple[Point, tuple[int, ...]] | int, Trial] = field(default_factory=dict)
    """One that reset the machine is kept apart from its point's other passes, under its sequence number.

    Where the check runs on every processor, a point has a trial for each set of them that agree.
    """

    def __post_init__(self) -> None:
        self.name = self.fields.get("label") or self.event
        self.role = self.fields.get("role", "rule")
        self.measure = self.fields.get("measure", "count")
        self.band = _band(self.fields["band"]) if "band" in self.fields else None
        """The least and the most that a count may be, for each turn or for each of `per`."""
        self.is_guess = self.judges("guess")
        """No manual and no real chip confirms what it expects, so that is shown and decides nothing."""

    @property
    def skip(self) -> str:
        return self.fields.get("skip", "")

    @property
    def was_moved(self) -> bool:
        """It was planned for ring 0 and ran in ring 3. The judge's part of its record is still the plan's."""
        return self.fields.get("moved") == "1"

    @cached_property
    def event(self) -> str:
        name, code = self.fields.get("what", ""), self.fields.get("event", "")
        return code if not name or (self.was_moved and may_name_a_level(name)) else name

    @cached_property
    def decoded(self) -> str | None:
        """The event string that the host found for the register's value."""
        return self._as_run(self.fields.get("decoded", "")) or None

    @cached_property
    def companions(self) -> list[Companion]:
        """On the counters that the plan asked for."""
        items = [item.split(":") for item in self.fields.get("also", "").split(",") if item.count(":") >= 2]
        names = dict(enumerate(map(self._as_run, self.fields.get("also_decoded", "").split(";"))))
        return [Companion(item[0], item[1], names.get(index) or item[2]) for index, item in enumerate(items)]

    def companions_in(self, trial: Trial) -> list[Companion]:
        """On the counters that they had in this trial: Linux makes its own choice."""
        planned = self.companions
        given = trial.details.get("given", "").split(",")[1:] if planned else []
        if not given and trial.point.counter != ANY_COUNTER:
            return planned
        counters = dict(enumerate(given))
        return [each._replace(counter=counters.get(index, ANY_COUNTER)) for index, each in enumerate(planned)]

    def _as_run(self, decoded: str) -> str:
        return exchange_levels(decoded) if decoded and self.was_moved else decoded

    @property
    def should_run(self) -> bool:
        return "skip" not in self.fields and self.planned > 0

    def judges(self, aspect: str) -> bool:
        return aspect in self.fields.get("judge", "").split(",")


def _band(text: str) -> tuple[float, float] | None:
    found = re.fullmatch(r"(\d+\.?\d*(?:e-\d+)?):(\d+\.?\d*(?:e-\d+)?)", text)
    return (float(found[1]), float(found[2])) if found else None


@dataclass(frozen=True)
class Problem:
    """Why a log is incomplete."""

    line: int | None
    text: str
    """pmuvet's own words. They go into reports, which get sent on."""
    detail: str = ""
    """What may hold a path, a host's name or a command's output. Only for the terminal."""

    def __str__(self) -> str:
        return self.text if self.line is None else f"line {self.line}: {self.text}"

    @property
    def in_full(self) -> str:
        return f"{self} ({self.detail})" if self.detail else str(self)


@dataclass(eq=False)
class Check:
    id: str
    fields: Fields
    groups: dict[int, Group] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    scans: Scans = field(default_factory=Scans)

    @property
    def kind(self) -> str:
        return self.fields.get("kind", "rule" if self.fields else "unknown")

    @property
    def skip(self) -> str:
        return self.fields.get("skip", "")

    @property
    def own_groups(self) -> list[Group]:
        """Without the positive controls that the plan added."""
        return [group for group in self.groups.values() if group.role != "proof"]

    @property
    def is_foreign(self) -> bool:
        """It is for other processors, and the log says so in full."""
        return self.skip == "cpu" and not self.problems

    @property
    def is_on_every_cpu(self) -> bool:
        return self.fields.get("on") == "all"

    @property
    def method(self) -> str:
        return self.fields.get("method", "")


@dataclass(eq=False)
class Core:
    fields: Fields
    """Empty if the core's record was lost."""
    checks: list[Check] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.fields.get("label") or self.fields.get("name", "unknown")

    @property
    def kind(self) -> tuple[str, str]:
        return self.fields.get("type", ""), self.fields.get("native", "")

    @cached_property
    def cpus(self) -> tuple[int, ...]:
        """The APIC IDs of its threads."""
        return tuple(int(each) for each in self.fields.get("apic", "").split(",") if each.isdecimal())

    @property
    def facts(self) -> Facts:
        return facts_of(self.fields.get("name", ""), self.fields.get("driver", ""))

    @property
    def counts_smis(self) -> bool:
        """Whether it has the SMI count, which watches every trial."""
        return self.fields.get("smi") == "counter"

    @cached_property
    def saw_smis(self) -> bool:
        groups = (group for check in self.checks for group in check.groups.values())
        trials = (trial for group in groups for trial in group.trials.values())
        events = (event for check in self.checks for event in check.scans.events)
        return any(trial.saw_smis for trial in trials) or any(event.saw_smis for event in events)


@dataclass(eq=False)
class Boot:
    id: str | None
    begin: Fields = field(default_factory=dict)
    machine: Fields = field(default_factory=dict)
    cores: list[Core] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    microcode: list[Fields] = field(default_factory=list)
    stopped_in: int | None = None
    """The number of the trial that was running, if the log stops in mid-check."""
    supersedes: set[str] = field(default_factory=set)
    """The boots that this one does again, directly or through others."""
    cpus: list[Cpu] = field(default_factory=list)
    """In the order of their APIC IDs. Empty if the log does not list them."""
    narrowings: list["Boot"] = field(default_factory=list)
    """The later boots of its log whose `narrows` names it."""

    @property
    def kinds(self) -> list[list[Core]]:
        """Its cores, by kind."""
        kinds: dict[object, list[Core]] = {}
        for core in self.cores:
            kinds.setdefault((core.fields.get("name"), core.kind), []).append(core)
        return list(kinds.values())

    @property
    def runner(self) -> str:
        """`firmware` or `linux`."""
        return self.begin.get("runner") or "firmware"

    @property
    def resumes(self) -> str | None:
        return self.begin.get("resumes") or None
