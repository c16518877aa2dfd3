"""A run as test cases, which junit.xml and report.ktap both give."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pmuvet.hypervisors.identity import hypervisor_of
from pmuvet.judge.model import Expectation, JudgedCheck, Run, Verdict
from pmuvet.report import machine, wording
from pmuvet.report.outline import DEVIATING, gist
from pmuvet.report.remarks import remarks
from pmuvet.report.warnings import Kind, RunWarning, answer


class Outcome(Enum):
    PASS = auto()
    UNEXPECTED_PASS = auto()
    SKIP = auto()
    EXPECTED_FAILURE = auto()
    FAILURE = auto()
    ERROR = auto()


class Case(NamedTuple):
    name: str
    outcome: Outcome
    message: str
    notes: Sequence[str] = ()


_OUTCOMES = {
    Verdict.VIOLATED: Outcome.FAILURE,
    Verdict.CONTRADICTED: Outcome.FAILURE,
    Verdict.INCONCLUSIVE: Outcome.ERROR,
    Verdict.NOT_APPLICABLE: Outcome.SKIP,
}


def suite_names(runs: Sequence[Run]) -> list[str]:
    """Such as `pmuvet.zen4.kvm`. CI keeps a test's history by its name, so none holds a path or a version."""
    seen: Counter[str] = Counter()
    names = []
    for run in runs:
        hypervisor = hypervisor_of(run.boot)
        parts = [machine.cpu(run.boot)["name"] or "unknown", *([hypervisor.name] if hypervisor else [])]
        words = (re.sub(r"[^A-Za-z0-9_-]+", "-", str(part)) for part in ([run.name] if run.name else parts))
        name = ".".join(["pmuvet", *words])
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return names


def cases(run: Run, found: Sequence[RunWarning]) -> Iterator[Case]:
    """One for each check, and two for the run as a whole. `found` are its warnings."""
    source, unmet = machine.describe_source(run.boot), run.unmet
    for judged in run.checks:
        verdict, reason = judged.decision.verdict, judged.decision.reason
        notes = [each.text for each in found if judged.check.id in each.checks]
        headline = gist(judged)
        if verdict in DEVIATING and reason not in headline:
            reason = f"{headline} {reason}"
        elif headline != reason:
            notes.append(headline)
        message = " ".join([f"{verdict} ({source}): {reason}", *remarks(run, judged)])
        yield Case(wording.name_check(run, judged), _outcome(run, judged, unmet), message, notes)
    problems = "; ".join([*map(str, run.boot.problems), *(w.text for w in found if w.kind == Kind.UNMET)])
    notes = [answer(run, found), *(each.text for each in found), *run.boot.notes]
    outcome = Outcome.ERROR if problems else Outcome.PASS
    yield Case("the run is complete", outcome, problems or "The log is whole.", notes)
    findings = " ".join(wording.state_finding(run, each) for each in run.findings)
    outcome = Outcome.EXPECTED_FAILURE if all(map(run.expects, run.findings)) else Outcome.FAILURE
    yield Case(
        "every deviation is explained",
        outcome if findings else Outcome.PASS,
        findings or "There is no finding.",
    )


def _outcome(run: Run, judged: JudgedCheck, unmet: Sequence[str]) -> Outcome:
    outcome = _OUTCOMES.get(judged.decision.verdict, Outcome.PASS)
    if outcome in (Outcome.SKIP, Outcome.ERROR) and judged.check.id in unmet:
        return Outcome.ERROR
    if run.expectation(judged) == Expectation.UNEXPECTED_PASS:
        return Outcome.UNEXPECTED_PASS
    return Outcome.EXPECTED_FAILURE if judged in run.expected_failures else outcome
