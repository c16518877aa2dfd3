"""A run as test cases, which junit.xml and report.ktap both give."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pmuvet.base.errors import Status
from pmuvet.judge.model import Expectation, JudgedCheck, Run, Verdict
from pmuvet.log.source import hypervisor_of
from pmuvet.report.words import machine, wording
from pmuvet.report.words.headlines import DEVIATING, headline
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.warnings import Kind, RunWarning, answer, warnings


class CaseResult(Enum):
    PASS = auto()
    UNEXPECTED_PASS = auto()
    SKIP = auto()
    EXPECTED_FAILURE = auto()
    FAILURE = auto()
    ERROR = auto()


class Case(NamedTuple):
    name: str
    outcome: CaseResult
    message: str
    notes: Sequence[str] = ()


_OF_A_RUN = {
    Status.EXPLAINED: CaseResult.PASS,
    Status.UNEXPLAINED: CaseResult.FAILURE,
    Status.INCOMPLETE: CaseResult.ERROR,
}
_OUTCOMES = {
    Verdict.VIOLATED: CaseResult.FAILURE,
    Verdict.CONTRADICTED: CaseResult.FAILURE,
    Verdict.INCONCLUSIVE: CaseResult.ERROR,
    Verdict.NOT_APPLICABLE: CaseResult.SKIP,
}


class Suite(NamedTuple):
    name: str
    """Such as `pmuvet.zen4.kvm`. CI keeps a test's history by its name, so none holds a path or a version."""
    source: str
    banner: str
    log: str
    facts: dict[str, str]
    caveats: list[str]
    answer: str
    conclusion: str
    """The answer without the warnings."""
    outcome: CaseResult
    cases: list[Case]


def suite_of(run: Run) -> Suite:
    found, hypervisor = warnings(run), hypervisor_of(run.boot)
    parts = [machine.cpu(run.boot)["name"] or "unknown", *([hypervisor.name] if hypervisor else [])]
    words = (re.sub(r"[^A-Za-z0-9_-]+", "-", str(part)) for part in ([run.name] if run.name else parts))
    outcome = _OF_A_RUN[run.status]
    if outcome == CaseResult.PASS and not wording.is_judged(run) and not run.surveys:
        outcome = CaseResult.SKIP
    return Suite(
        name=".".join(["pmuvet", *words]),
        source=machine.source(run.boot),
        banner=wording.banner(run),
        log=run.log,
        facts=wording.facts(run),
        caveats=wording.caveats(run),
        answer=answer(run, found),
        conclusion=wording.conclusion(run),
        outcome=outcome,
        cases=list(_cases(run, found)),
    )


def named_apart(suites: Iterable[Suite]) -> Iterator[Suite]:
    seen: Counter[str] = Counter()
    for suite in suites:
        seen[suite.name] += 1
        yield suite if seen[suite.name] == 1 else suite._replace(name=f"{suite.name}.{seen[suite.name]}")


def _cases(run: Run, found: Sequence[RunWarning]) -> Iterator[Case]:
    """One for each check, and two for the run as a whole. `found` are its warnings."""
    source, unmet = machine.describe_source(run.boot), run.unmet
    for judged in run.checks:
        verdict, reason = judged.decision.verdict, judged.decision.reason
        notes = [each.text for each in found if judged.check.id in each.checks]
        words = headline(judged)
        if verdict in DEVIATING and reason not in words:
            reason = f"{words} {reason}"
        elif words != reason:
            notes.append(words)
        message = " ".join([f"{verdict} ({source}): {reason}", *remarks(run, judged)])
        yield Case(wording.name_check(run, judged), _outcome(run, judged, unmet), message, notes)
    problems = "; ".join([*map(str, run.boot.problems), *(w.text for w in found if w.kind == Kind.UNMET)])
    notes = [answer(run, found), *(each.text for each in found), *run.boot.notes]
    outcome = CaseResult.ERROR if problems else CaseResult.PASS
    yield Case("the run is complete", outcome, problems or "The log is whole.", notes)
    findings = " ".join(wording.state_finding(run, each) for each in run.findings)
    outcome = CaseResult.EXPECTED_FAILURE if all(map(run.expects, run.findings)) else CaseResult.FAILURE
    yield Case(
        "every deviation is explained",
        outcome if findings else CaseResult.PASS,
        findings or "There is no finding.",
    )


def _outcome(run: Run, judged: JudgedCheck, unmet: Sequence[str]) -> CaseResult:
    outcome = _OUTCOMES.get(judged.decision.verdict, CaseResult.PASS)
    if outcome in (CaseResult.SKIP, CaseResult.ERROR) and judged.check.id in unmet:
        return CaseResult.ERROR
    if run.expectation(judged) == Expectation.UNEXPECTED_PASS:
        return CaseResult.UNEXPECTED_PASS
    return CaseResult.EXPECTED_FAILURE if judged in run.expected_failures else outcome
