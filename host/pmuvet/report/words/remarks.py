"""What every form of report says beside a check's verdict."""

from pmuvet.judge.model import FAILING, Expectation, JudgedCheck, Run, Verdict
from pmuvet.report.words.known_faults import describe_known_faults
from pmuvet.report.words.standing import describe_standing


def remarks(run: Run, judged: JudgedCheck) -> list[str]:
    """A failure may be the check's own, so it comes with its standing."""
    standing = [describe_standing(judged)] if shows_standing(judged) else []
    return [*_describe_expectation(run, judged), *describe_known_faults(run, judged), *standing]


def shows_standing(judged: JudgedCheck) -> bool:
    return judged.decision.verdict in (Verdict.VIOLATED, Verdict.CONTRADICTED) and not judged.survey


def _describe_expectation(run: Run, judged: JudgedCheck) -> list[str]:
    expectation, listed = run.expectation(judged), run.expected.get(judged.check.id)
    if expectation == Expectation.UNEXPECTED_PASS:
        return [f"Unexpected pass: --expect lists it as {listed}."]
    if judged.decision.verdict not in FAILING or not expectation:
        return []
    if expectation == Expectation.MET:
        return ["Expected failure: --expect lists it."]
    return [f"Not as expected: --expect lists it as {listed}."]
