"""Several runs side by side: machines that agree form a cohort, and a machine's runs form its history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from pmuvet.base.errors import Status
from pmuvet.judge.model import GRAVITY, Run, Verdict
from pmuvet.report.words import machine, wording
from pmuvet.report.words.warnings import in_brief, warnings

MOST_IN_FULL = 16
"""Beyond so many runs, the terminal and the page show one of each cohort."""
_MOST_DIFFERENCES = 3


class Outline(NamedTuple):
    """What a fleet's tables need of a run."""

    anchor: str
    name: str
    machine: str | None
    date: str
    brand: str
    processor: str
    microcode: str
    source: str
    status: Status
    result: str
    problem: str
    """Why it is incomplete."""
    warnings: str
    measured: str
    findings: tuple[str, ...]
    verdicts: dict[str, Verdict]
    """Each check's gravest."""

    @property
    def decided(self) -> dict[str, Verdict]:
        return {check: each for check, each in self.verdicts.items() if each != Verdict.NOT_APPLICABLE}


def outline(run: Run) -> Outline:
    cpu = machine.cpu(run.boot)
    gravest = {each.check.id: each.decision.verdict for each in reversed(wording.by_gravity(run))}
    return Outline(
        anchor=run.anchor,
        name=wording.name_run(run),
        machine=run.name,
        date=run.boot.machine.get("date", "").replace("T", " "),
        brand=machine.facts(run.boot).get("Processor", "no machine"),
        processor=str(cpu["label"] or ""),
        microcode=str(cpu["microcode"] or ""),
        source=machine.describe_source(run.boot),
        status=run.status,
        result=wording.name_status(run),
        problem=run.boot.problems[-1].text if run.boot.problems else "",
        warnings=in_brief(warnings(run)),
        measured=f"{len(run.measured)} of {machine.cpu_count(run.boot)}",
        findings=tuple(map(wording.name_finding, run.findings)),
        verdicts={each.check.id: gravest[each.check.id] for each in run.checks},
    )


@dataclass
class Cohort:
    """Runs with the same processor, microcode and verdicts."""

    members: list[Outline]
    oddity: str = ""
    """How it differs from the largest cohort of its processor, if that is larger."""

    @property
    def first(self) -> Outline:
        return self.members[0]

    @property
    def name(self) -> str:
        others = len(self.members) - 1
        return f"{self.first.name} and {others:,} more" if others else self.first.name


def cohorts(runs: Sequence[Outline]) -> list[Cohort]:
    """Those that fail come first, then those that differ from their like. Among equals, the smallest does."""
    alike: dict[object, list[Outline]] = defaultdict(list)
    for run in runs:
        outcome = run.result, run.problem, frozenset(run.findings), frozenset(run.decided.items())
        alike[run.processor, run.microcode, run.source, outcome].append(run)
    found = sorted(map(Cohort, alike.values()), key=lambda each: len(each.members))
    largest = {each.first.processor: each for each in found if not each.first.problem}
    for each in found:
        usual = largest.get(each.first.processor, each)
        if len(usual.members) > len(each.members) and not each.first.problem:
            each.oddity = _describe_oddity(each.first, usual)
    return sorted(found, key=lambda each: (_URGENCY[each.first.status], not each.oddity))


_URGENCY = {Status.UNEXPLAINED: 0, Status.INCOMPLETE: 1, Status.EXPLAINED: 2}


def _describe_oddity(run: Outline, usual: Cohort) -> str:
    parts = [f"{what} {own} (theirs: {theirs})" for what, theirs, own in _differences(usual.first, run)]
    if len(parts) > _MOST_DIFFERENCES:
        parts[_MOST_DIFFERENCES:] = [f"and {len(parts) - _MOST_DIFFERENCES} more"]
    return f"Unlike {len(usual.members):,} others with its processor: {'; '.join(parts)}."


def _differences(old: Outline, new: Outline) -> Iterator[tuple[str, str, str]]:
    for check in old.decided | new.decided:
        before, after = (each.verdicts.get(check, "not run") for each in (old, new))
        if before != after:
            yield check, before, after
    for what in "processor", "microcode", "source", "result":
        if getattr(old, what) != getattr(new, what):
            yield what, getattr(old, what), getattr(new, what)
    if set(old.findings) != set(new.findings):
        yield "findings", ", ".join(old.findings) or "none", ", ".join(new.findings) or "none"


def latest(runs: Sequence[Outline]) -> list[Outline]:
    """Of a machine's several runs, the last."""
    last = {run.machine: run for run in runs}
    return [run for run in runs if run.machine is None or last[run.machine] is run]


class Turn(NamedTuple):
    """A change from one of a machine's runs to the next, which several machines may share."""

    day: str
    what: str
    before: str
    after: str
    machines: list[str]


def history(runs: Sequence[Outline]) -> list[Turn]:
    """The latest comes first. A machine's incomplete runs are passed over."""
    own: dict[str, list[Outline]] = defaultdict(list)
    for run in runs:
        if run.machine and not run.problem:
            own[run.machine].append(run)
    turns: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    for name, in_order in own.items():
        for old, new in pairwise(in_order):
            for what, before, after in _differences(old, new):
                if what != "result":
                    turns[new.date.partition(" ")[0], what, before, after].append(name)
    return sorted(
        (Turn(*key, names) for key, names in turns.items()), key=lambda each: each.day, reverse=True
    )


def matrix(runs: Sequence[Outline]) -> dict[str, list[Verdict | None]]:
    """For each check that applies somewhere, its verdict in each run, or None if it is not there.

    The gravest checks come first.
    """
    checks = dict.fromkeys(check for run in runs for check in run.decided)
    rows = {check: [run.verdicts.get(check) for run in runs] for check in checks}
    return dict(sorted(rows.items(), key=lambda row: min(GRAVITY.index(each) for each in row[1] if each)))


def rows_of(runs: Sequence[Outline]) -> list[Cohort]:
    """For the terminal: each of a few runs alone and in order, or else the cohorts."""
    return [Cohort([run]) for run in runs] if len(runs) <= MOST_IN_FULL else cohorts(latest(runs))
