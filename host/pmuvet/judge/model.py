"""The judge's view of a run."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from operator import attrgetter
from typing import Any

from pmuvet.base.errors import Status
from pmuvet.judge.survey_results import Survey
from pmuvet.log.model import Boot, Check, Core, Group, Trial
from pmuvet.measures import MEASURES
from pmuvet.measures.measure import Measure
from pmuvet.measures.repeatability import Repeatability
from pmuvet.measures.tries import Try
from pmuvet.processors.periods import Limit


class Verdict(StrEnum):
    HOLDS = "holds"
    VIOLATED = "violated"
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not_reproduced"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not_applicable"


FAILING = (Verdict.VIOLATED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE)
GRAVITY = (*FAILING, Verdict.REPRODUCED, Verdict.NOT_REPRODUCED, Verdict.HOLDS, Verdict.NOT_APPLICABLE)
"""The gravest comes first."""
_CLEAN = (Verdict.HOLDS, Verdict.NOT_REPRODUCED)
_WEIGHT = attrgetter("recurs", "times")


class Expectation(StrEnum):
    """How a check's verdict stands to the one that `--expect` lists for it."""

    MET = "met"
    UNEXPECTED_PASS = "unexpected_pass"
    DIFFERS = "differs"


@dataclass(frozen=True, eq=False, slots=True)
class JudgedTrial:
    """A pass that has something to say of it gives a new one, for the same `trial`."""

    check: Check
    group: Group
    trial: Trial
    tries: tuple[Try, ...]
    counted: bool | None
    """Whether the counter moved at all, where the log shows it."""
    decides: bool
    reference: str | None = None
    """The counter without which its intercept would pass for the window's cost."""

    def revised(self, revise: Callable[[Try], Try]) -> "JudgedTrial":
        tries = tuple(map(revise, self.tries))
        if tries == self.tries:
            return self
        return JudgedTrial(
            self.check, self.group, self.trial, tries, self.counted, self.decides, self.reference
        )

    @property
    def kernel(self) -> str:
        return self.trial.item.name if self.trial.item else self.group.fields.get("kernel", "")

    @property
    def measure(self) -> Measure:
        return MEASURES[self.group.measure]

    @property
    def repeatability(self) -> Repeatability | None:
        """How its counts behave from try to try. None for a single try, and for what is not a count."""
        return self.measure.repeatability(self.tries)

    @property
    def valid(self) -> bool:
        return bool(self.tries)

    @property
    def has_expectation(self) -> bool:
        return any(attempt.expected is not None for attempt in self.tries)

    @property
    def is_plain(self) -> bool:
        """No model has a say in it, so a rule may be inferred from it."""
        return self.check.kind == "rule" and not self.check.method

    @property
    def uses_its_counter(self) -> bool:
        """A script may name its registers by number instead."""
        script = self.group.fields.get("says")
        return not script or bool(re.search(r"\b(COUNT|SELECT|counter|bit|rdpmc_index)\b", script))

    @property
    def stays_in_its_ring(self) -> bool:
        """Chips differ in what a change of ring adds. A group that was moved stands for one in ring 0."""
        return self.group.ring == 0 or self.group.was_moved

    @property
    def total(self) -> int:
        return sum(attempt.times for attempt in self.tries)

    @property
    def deviating(self) -> int:
        return sum(attempt.times for attempt in self.tries if attempt.effects)

    @property
    def recurs(self) -> bool:
        return any(attempt.recurs for attempt in self.tries)

    @property
    def unexplained(self) -> list[Try]:
        return [attempt for attempt in self.tries if attempt.recurs and not attempt.is_claimed]

    @property
    def sporadic(self) -> list[Try]:
        return [
            attempt
            for attempt in self.tries
            if attempt.effects and not (attempt.recurs or attempt.is_claimed)
        ]

    @property
    def state(self) -> str:
        if not self.valid:
            return "invalid"
        if self.unexplained:
            return "recurring"
        if self.sporadic:
            return "sporadic"
        if any(attempt.undecided for attempt in self.tries):
            return "undecided"
        return "explained" if self.deviating else "clean"

    @property
    def is_invalid(self) -> bool:
        """It has no valid try, or an exception ended it."""
        return not self.valid or bool(self.trial.fault)

    @property
    def typical(self) -> Try | None:
        """The most frequent outcome; a recurring deviation comes before any clean one."""
        return max(self.tries, key=_WEIGHT, default=None)

    @property
    def skids(self) -> list[int]:
        period = self.trial.point.period
        return [] if period is None else [position - period for position in self.trial.positions]


Trials = Sequence[JudgedTrial]


def updated(trials: Trials, revisions: Iterable[JudgedTrial]) -> Trials:
    """Each in its revised form, if it has one."""
    new = {each.trial: each for each in revisions}
    return [new.get(each.trial, each) for each in trials] if new else trials


def by_check(trials: Iterable[JudgedTrial]) -> defaultdict[Check, list[JudgedTrial]]:
    own: defaultdict[Check, list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        own[trial.check].append(trial)
    return own


@dataclass(frozen=True)
class Context:
    """What a pass may know besides the trials."""

    core: Core
    in_guest: bool
    peers: int
    """The sets of processors that are judged alike, and so share the significance."""


def cpus_of(trials: Iterable[JudgedTrial]) -> list[int]:
    return sorted({cpu for cpus in {trial.trial.cpus for trial in trials} for cpu in cpus})


def smallest(trials: Trials) -> JudgedTrial:
    """The one that shows a deviation most plainly: in every try, by an exact count, in the fewest events."""

    def size(each: JudgedTrial) -> tuple[int, ...]:
        point = each.trial.point
        events = max((attempt.expected or 0 for attempt in each.tries), default=0)
        unsure = not each.valid or each.deviating < each.total
        # A drift of less than one count a window shows in every try only by luck.
        faint = each.measure.counts_events and any(abs(a.deviation or 0) < 2 for a in each.tries)
        is_exact = (
            each.is_plain and each.has_expectation and not (each.measure.takes_script or each.group.band)
        )
        crowded = bool(each.group.companions)
        return (
            *(not each.recurs, unsure, faint, not is_exact, crowded, point.period or 0, not events, events),
            *(point.sibling != "halt", point.thread),
        )

    return min(trials, key=size)


@dataclass(frozen=True)
class Rate:
    """Of trigger tries that deviate as predicted."""

    hits: int
    tries: int
    at_most: float
    """With 95% confidence."""


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str
    p_value: float | None = None
    rate: Rate | None = None
    resembles: str | None = None
    """Another erratum that no experiment tells from this one."""
    tally: tuple[int, int] | None = None
    """The deviating tries that the reason counts, and the tries that they are among."""


@dataclass(frozen=True)
class Figure:
    """A table that a method made. The last `numeric` columns are numbers."""

    headings: list[str]
    rows: list[list[str]]
    numeric: int = 0


@dataclass(frozen=True)
class Analysis:
    text: str = ""
    figures: list[Figure] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class JudgedCheck:
    check: Check
    core: Core
    trials: list[JudgedTrial]
    """Empty for a check made of scans. Those of its trials that went through the passes are in `cells`."""
    decision: Decision
    analysis: Analysis
    cpus: tuple[int, ...] = ()
    """The APIC IDs on which the verdict was reached."""
    survey: Survey | None = None
    cells: Trials = ()

    @property
    def shown(self) -> list[JudgedTrial]:
        """Where it ran on several cores in turn, the trials of the one that gave the verdict."""
        return [trial for trial in self.trials if trial.check is self.check]


@dataclass(frozen=True)
class Finding:
    kind: str
    value: int | str | None
    text: str
    trials: list[JudgedTrial]
    bounds: range | None = None
    """Where the value is not exact."""
    evidence: str = ""
    scope: str = ""
    """For a period fault: `interrupts`, or PEBS and its event."""
    limit: Limit | None = None
    """What a driver should apply to periods in that scope."""
    resembles: list[str] = field(default_factory=list)
    """This processor's catalogued errata that it looks like."""
    interference: list[str] = field(default_factory=list)
    """What could have caused it from outside the PMU, in the log's words for an invalid try."""
    where: str = ""
    """Its `cpus`, in words."""
    is_known_fault: bool = False
    """All its trials match a known fault of the guest's hypervisor."""

    @property
    def cpus(self) -> list[int]:
        """The APIC IDs on which it showed."""
        return cpus_of([trial for trial in self.trials if trial.recurs] or self.trials)

    @cached_property
    def smallest(self) -> JudgedTrial:
        return smallest(self.trials)


@dataclass
class Run:
    boot: Boot
    log: str
    """The file that it was read from."""
    checks: list[JudgedCheck] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    name: str | None = None
    """Of the machine, in a lab."""
    target: list[str] = field(default_factory=list)
    """The options that chose its virtual machine, if this process booted it. Never for the judge."""
    required: list[str] = field(default_factory=list)
    """The IDs of the checks that must reach a verdict."""
    choice: list[str] = field(default_factory=list)
    """The options that chose the checks, if this process was given them."""
    expected: dict[str, Verdict] = field(default_factory=dict)
    """What `--expect` lists, by the check's ID. It changes the status, and never a verdict."""
    narrowings: list["Run"] = field(default_factory=list)
    """Further boots that narrow its deviations down. They set no verdict and no status."""
    position: str = ""
    """Among the runs of its report, such as `2`. It is empty for the first."""

    @property
    def anchor(self) -> str:
        return f"run{self.position or 0}"

    def expectation(self, judged: JudgedCheck) -> Expectation | None:
        """None if the check is not listed. It passes unexpectedly only if it passes on every kind of core."""
        listed, verdict = self.expected.get(judged.check.id), judged.decision.verdict
        if listed is None:
            return None
        if verdict == listed:
            return Expectation.MET
        verdicts = {each.decision.verdict for each in self.checks if each.check.id == judged.check.id}
        passes = verdict != Verdict.NOT_APPLICABLE and verdicts.isdisjoint((listed, *FAILING))
        return Expectation.UNEXPECTED_PASS if passes and listed not in _CLEAN else Expectation.DIFFERS

    def expects(self, finding: Finding) -> bool:
        """Whether each of its trials is in a check that has its listed verdict."""
        met = (each for each in self.checks if self.expectation(each) == Expectation.MET)
        covered = {judged.trial for each in met for judged in each.trials}
        return bool(finding.trials) and all(judged.trial in covered for judged in finding.trials)

    @property
    def expected_failures(self) -> list[JudgedCheck]:
        failing = (each for each in self.checks if each.decision.verdict in FAILING)
        return [each for each in failing if self.expectation(each) == Expectation.MET]

    @property
    def unmet(self) -> list[str]:
        """The required checks that reached no verdict, or on some kind of core were inconclusive."""

        def is_met(name: str) -> bool:
            verdicts = {each.decision.verdict for each in self.checks if each.check.id == name}
            return bool(verdicts - {Verdict.NOT_APPLICABLE}) and Verdict.INCONCLUSIVE not in verdicts

        return [name for name in self.required if not is_met(name)]

    @property
    def complete(self) -> bool:
        return not self.boot.problems

    @property
    def trials(self) -> list[JudgedTrial]:
        return [trial for check in self.checks for trial in check.trials]

    @property
    def invalid(self) -> list[JudgedTrial]:
        return [trial for trial in self.trials if trial.is_invalid]

    @property
    def sporadic(self) -> list[JudgedTrial]:
        return [trial for trial in self.trials if trial.sporadic]

    @property
    def measured(self) -> list[int]:
        """The APIC IDs of the processors that have a valid trial."""
        surveyed = {cpu for each, survey in self.surveys if survey.has_counts for cpu in each.cpus}
        return sorted({*cpus_of(trial for trial in self.trials if trial.valid), *surveyed})

    @property
    def surveys(self) -> list[tuple[JudgedCheck, Survey]]:
        return [(each, each.survey) for each in self.checks if each.survey]

    @property
    def status(self) -> Status:
        verdicts = {
            each.decision.verdict for each in self.checks if self.expectation(each) != Expectation.MET
        }
        if not self.complete or self.unmet:
            return Status.INCOMPLETE
        if not all(map(self.expects, self.findings)) or verdicts & {Verdict.VIOLATED, Verdict.CONTRADICTED}:
            return Status.UNEXPLAINED
        return Status.INCOMPLETE if Verdict.INCONCLUSIVE in verdicts else Status.EXPLAINED
