"""What a survey of events, one of instructions, or the measurement of a snippet came to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pmuvet.log.scans import Item

INCONCLUSIVE, REFUSED = "inconclusive", "refused"
CLASSES = (
    "miscounts",
    INCONCLUSIVE,
    "follows_interrupts",
    "varies",
    "exact",
    "repeatable",
    "silent",
    REFUSED,
)
"""The gravest first."""


class Reading(NamedTuple):
    """An event on one kernel."""

    item: Item
    counts: Sequence[int]
    """Of the valid tries, in rising order."""

    @property
    def steady(self) -> int | None:
        return self.counts[0] if self.counts[0] == self.counts[-1] else None


class Miss(NamedTuple):
    """A kernel on which an event is out. Both numbers are for one turn."""

    kernel: str
    expected: str
    out_by: float


class Test(NamedTuple):
    """One of those that need no model."""

    name: str
    result: str
    """`holds`, `fails`, or `differs` where the event's meaning may allow that."""
    text: str


@dataclass(frozen=True)
class JudgedEvent:
    name: str
    line: int
    quantity: str | None
    errata: list[str]
    category: str = REFUSED
    evidence: str = ""
    formula: str | None = None
    misses: list[Miss] = field(default_factory=list)
    spread: float | None = None
    """The widest range of one kernel's tries, for one turn."""
    readings: list[Reading] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)

    @property
    def failed(self) -> list[Test]:
        return [test for test in self.tests if test.result == "fails"]

    @property
    def is_faulty(self) -> bool:
        return self.category == "miscounts" or bool(self.failed)


class Miscounted(NamedTuple):
    mnemonic: str
    form: str
    event: str
    expected: int
    observed: float


@dataclass
class JudgedForm:
    text: str
    code: str
    """In hex, with its helpers."""
    counts: dict[str, float] = field(default_factory=dict)
    """By event, for one instruction."""
    skipped: str = ""

    @property
    def mnemonic(self) -> str:
        words = [word for word in self.text.split() if word not in ("lock", "rep", "repe", "repne")]
        return next((word for word in words if word[0] != "{"), self.text).lower()


class Measured(NamedTuple):
    """For one run of a snippet."""

    event: str
    per_run: float | None
    spread: tuple[float, float] | None = None
    expected: int | None = None
    refusal: str = ""


METRIC_CLASSES = ("wrong", "unusable", "right", "consistent", "unchecked")
"""The gravest first."""


class MetricMiss(NamedTuple):
    """A metric on one kernel. Its numbers are as its formula gives them, and None if they are undefined."""

    kernel: str
    mode: str
    value: float | None
    right: float | None
    counts: Mapping[str, float]
    """Of its events."""


@dataclass(frozen=True)
class JudgedMetric:
    name: str
    table: str
    formula: str
    category: str = "unchecked"
    evidence: str = ""
    answer: str | None = None
    """What it should be, in the kernels' quantities."""
    fault: str | None = None
    """`formula`, `encoding`, `counter` or `unknown`, if it is wrong."""
    misses: Sequence[MetricMiss] = ()
    values: Mapping[str, float | None] = field(default_factory=dict)
    """By kernel, with the sibling halted or SMT off."""

    @property
    def kernels(self) -> list[str]:
        return [each.kernel for each in self.misses]


class Tree(NamedTuple):
    """The top-down shares on a kernel that is meant to have one bottleneck."""

    table: str
    kernel: str
    meant: str
    largest: str
    shares: Mapping[str, float]
    is_as_meant: bool


@dataclass
class Survey:
    events: list[JudgedEvent] = field(default_factory=list)
    forms: list[JudgedForm] = field(default_factory=list)
    miscounted: list[Miscounted] = field(default_factory=list)
    measured: list[Measured] = field(default_factory=list)
    metrics: list[JudgedMetric] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)

    @property
    def has_counts(self) -> bool:
        return (
            any(event.readings for event in self.events)
            or any(form.counts for form in self.forms)
            or any(each.per_run is not None for each in self.measured)
        )
