"""The checks as tests: `pytest --pyargs pmuvet.checks --pmuvet-target TARGET`."""

import pytest

from pmuvet.judge.model import FAILING, Expectation
from pmuvet.lab.result import Result
from pmuvet.report.words.warnings import Kind
from pmuvet.report.words.widgets import plain


def test_check(pmuvet_check: str, pmuvet_run: Result, request: pytest.FixtureRequest) -> None:
    unmet = _unmet(pmuvet_run, pmuvet_check)
    if pmuvet_check not in pmuvet_run.verdicts:
        if pmuvet_run.complete and not unmet:
            pytest.skip(f"{pmuvet_check} is not in the plan that the machine ran")
        _fail(["the run gave no verdict", *unmet, *pmuvet_run.problems])
    check = pmuvet_run.check(pmuvet_check)
    verdict = check["verdict"]
    words = dict.fromkeys(
        [check["headline"], check["reason"], *(each["text"] for each in check["known_faults"])]
    )
    reason = plain(" ".join(words)).plain
    request.node.user_properties += [
        ("pmuvet_check", pmuvet_check),
        ("verdict", verdict),
        ("reason", reason),
        ("source", pmuvet_run.source),
        ("origin", pmuvet_run.origin),
        ("runner", pmuvet_run.runner),
    ]
    if verdict == "not_applicable":
        if unmet:
            _fail(unmet)
        pytest.skip(reason)
    if verdict in FAILING:
        message = f"{verdict} ({pmuvet_run.origin}): {reason}"
        if check["expectation"] == Expectation.MET and not unmet:
            pytest.xfail(message)
        _fail([message])


def test_complete_and_explained(pmuvet_run: Result, request: pytest.FixtureRequest) -> None:
    request.node.user_properties.append(("source", pmuvet_run.source))
    findings = [
        f"{finding['kind']}: {finding['text']}" for finding in pmuvet_run.findings if not finding["expected"]
    ]
    if findings or pmuvet_run.unmet or not pmuvet_run.complete:
        _fail([*pmuvet_run.problems, *_unmet(pmuvet_run), *findings])


def _unmet(run: Result, check: str | None = None) -> list[str]:
    unmet = (warning for warning in run.warnings if warning["kind"] == Kind.UNMET)
    return [warning["text"] for warning in unmet if check in (None, *warning["checks"])]


def _fail(lines: list[str]) -> None:
    pytest.fail("\n".join(plain(line).plain for line in lines), pytrace=False)
