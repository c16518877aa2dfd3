"""report.ktap, in KTAP version 1 (Linux's Documentation/dev-tools/ktap.rst): a test for each run, and in it
a subtest for each check.

Text from a log follows a word of ours on a diagnostic line, so that it can be no result, plan or directive.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pmuvet.base.errors import printable
from pmuvet.report.forms.cases import CaseResult, Suite, named_apart

_VERSION = "KTAP version 1"
_RESULTS = {
    CaseResult.PASS: "ok {}",
    CaseResult.UNEXPECTED_PASS: "ok {} # unexpected pass",
    CaseResult.SKIP: "ok {} # SKIP {}",
    CaseResult.EXPECTED_FAILURE: "ok {} # XFAIL {}",
    CaseResult.FAILURE: "not ok {}",
    CaseResult.ERROR: "not ok {} # ERROR {}",
}


def write_ktap(suites: Sequence[Suite], path: Path) -> None:
    lines = [_VERSION, f"1..{len(suites)}"]
    for number, suite in enumerate(named_apart(suites), 1):
        lines += _suite_lines(suite, number)
    path.write_text("".join(f"{printable(line)}\n" for line in lines), encoding="utf-8")


def _suite_lines(suite: Suite, number: int) -> Iterator[str]:
    yield from (f"  {line}" for line in (_VERSION, f"# Subtest: {suite.name}", f"1..{len(suite.cases)}"))
    facts = {"Source": suite.banner, "Log": suite.log} | suite.facts
    yield from (f"  # {label}: {text}" for label, text in facts.items())
    yield from (f"  # Note: {caveat}" for caveat in suite.caveats)
    for index, case in enumerate(suite.cases, 1):
        if case.outcome != CaseResult.SKIP:
            yield f"  # Result: {case.message}"
            yield from (f"  # Note: {note}" for note in case.notes)
        yield f"  {_result(case.outcome, index, case.name, case.message)}"
    yield f"# Conclusion: {suite.answer}"
    yield _result(suite.outcome, number, suite.name, suite.conclusion)


def _result(outcome: CaseResult, number: int, name: str, reason: str) -> str:
    """Parsers look for a directive after any hash sign in the line, so the line has only its own."""
    return _RESULTS[outcome].format(f"{number} {name.replace('#', '?')}", reason.replace("#", ""))
