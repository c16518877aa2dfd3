"""report.ktap, in KTAP version 1 (Linux's Documentation/dev-tools/ktap.rst): a test for each run, and in it
a subtest for each check.

Text from a log follows a word of ours on a diagnostic line, so that it can be no result, plan or directive.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pmuvet.base.errors import Status, printable
from pmuvet.judge.model import Run
from pmuvet.report.forms.cases import CaseResult, cases, suite_names
from pmuvet.report.words import wording
from pmuvet.report.words.warnings import answer, warnings

_VERSION = "KTAP version 1"
_RESULTS = {
    CaseResult.PASS: "ok {}",
    CaseResult.UNEXPECTED_PASS: "ok {} # unexpected pass",
    CaseResult.SKIP: "ok {} # SKIP {}",
    CaseResult.EXPECTED_FAILURE: "ok {} # XFAIL {}",
    CaseResult.FAILURE: "not ok {}",
    CaseResult.ERROR: "not ok {} # ERROR {}",
}
_OF_A_RUN = {
    Status.EXPLAINED: CaseResult.PASS,
    Status.UNEXPLAINED: CaseResult.FAILURE,
    Status.INCOMPLETE: CaseResult.ERROR,
}


def write_ktap(runs: Sequence[Run], path: Path) -> None:
    lines = [_VERSION, f"1..{len(runs)}"]
    for number, (run, name) in enumerate(zip(runs, suite_names(runs), strict=True), 1):
        lines += _run_lines(run, number, name)
    path.write_text("".join(f"{printable(line)}\n" for line in lines), encoding="utf-8")


def _run_lines(run: Run, number: int, name: str) -> Iterator[str]:
    found = warnings(run)
    own = list(cases(run, found))
    yield from (f"  {line}" for line in (_VERSION, f"# Subtest: {name}", f"1..{len(own)}"))
    facts = {"Source": wording.banner(run), "Log": run.log} | wording.facts(run)
    yield from (f"  # {label}: {text}" for label, text in facts.items())
    yield from (f"  # Note: {caveat}" for caveat in wording.caveats(run))
    for index, case in enumerate(own, 1):
        if case.outcome != CaseResult.SKIP:
            yield f"  # Result: {case.message}"
            yield from (f"  # Note: {note}" for note in case.notes)
        yield f"  {_result(case.outcome, index, case.name, case.message)}"
    yield f"# Conclusion: {answer(run, found)}"
    outcome = _OF_A_RUN[run.status]
    if outcome == CaseResult.PASS and not wording.is_judged(run) and not run.surveys:
        outcome = CaseResult.SKIP
    yield _result(outcome, number, name, wording.conclusion(run))


def _result(outcome: CaseResult, number: int, name: str, reason: str) -> str:
    """Parsers look for a directive after any hash sign in the line, so the line has only its own."""
    return _RESULTS[outcome].format(f"{number} {name.replace('#', '?')}", reason.replace("#", ""))
