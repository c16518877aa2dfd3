"""summary.txt: plain text that fits a mailing-list post."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pmuvet.base.errors import printable
from pmuvet.judge.model import Run, Verdict
from pmuvet.judge.survey_results import INCONCLUSIVE
from pmuvet.report.words import survey_text, wording
from pmuvet.report.words.commands import folded
from pmuvet.report.words.headlines import headline, limit_conclusion
from pmuvet.report.words.metric_text import describe_metric, metrics_by_gravity
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.repeat import repeat_command
from pmuvet.report.words.warnings import answer, warnings
from pmuvet.report.words.widgets import MAIL_WIDTH, wrap

_MOST_PROBLEMS = 5
_BRIEF = (Verdict.HOLDS, Verdict.NOT_APPLICABLE)


def write_summary(runs: Sequence[str], path: Path) -> None:
    """Takes what `run_summary` gives for each."""
    path.write_text(f"\n{'=' * MAIL_WIDTH}\n\n".join(runs), encoding="utf-8")


def run_summary(run: Run, named: bool = False) -> str:
    return "".join(f"{line}\n" for line in _lines(run, named))


def _lines(run: Run, named: bool) -> Iterator[str]:
    yield wrap(wording.banner(run))
    yield ""
    for label, text in (({"Machine": wording.name_run(run)} if named else {}) | wording.facts(run)).items():
        yield wrap(text, f"{label}:", 12)
    if caveats := wording.caveats(run):
        yield ""
        yield wrap(" ".join(caveats))
    yield ""
    found = warnings(run)
    yield wrap(answer(run, found))
    problems = run.boot.problems
    yield from (wrap(problem, "  -", 4) for problem in problems[:_MOST_PROBLEMS])
    if len(problems) > _MOST_PROBLEMS:
        yield f"  - and {len(problems) - _MOST_PROBLEMS} more problems"
    yield from (wrap(text, "  -", 4) for text in (*(each.text for each in found), *run.boot.notes))
    yield ""
    for finding in run.findings:
        yield wrap(wording.state_finding(run, finding), "finding", 16)
    for judged in wording.by_gravity(run):
        verdict = judged.decision.verdict
        if verdict != Verdict.NOT_APPLICABLE:
            yield wrap(
                f"{wording.name_check(run, judged)}: {judged.check.fields.get('title', '')}", verdict, 16
            )
        if verdict not in _BRIEF or judged.survey or limit_conclusion(judged):
            yield wrap(headline(judged), "", 18)
        if (verdict not in _BRIEF or judged.survey) and judged.decision.reason not in headline(judged):
            yield wrap(judged.decision.reason, "", 18)
        yield from (wrap(remark, "", 18) for remark in remarks(run, judged))
        for metric in metrics_by_gravity(judged.survey) if judged.survey else ():
            if metric.category in ("wrong", "unusable"):
                yield wrap(f"{metric.name}, {metric.category}: {' '.join(describe_metric(metric))}", "", 18)
        if judged.survey and judged.survey.events:
            faulty = (
                event for event in judged.survey.events if event.is_faulty or event.category == INCONCLUSIVE
            )
            yield from (wrap(f"{event.name}: {survey_text.evidence(event)}", "", 18) for event in faulty)
    if text := wording.describe_needs(run):
        yield wrap(text, "Linux's driver", 16)
    tries = sum(trial.total for trial in run.trials)
    skipped = sum(each.decision.verdict == Verdict.NOT_APPLICABLE for each in run.checks)
    yield ""
    yield wrap(
        f"{wording.plural(len(run.trials), 'trial')}, {wording.plural(tries, 'try')}. "
        f"Invalid trials: {len(run.invalid)}. Sporadic: {len(run.sporadic)}. "
        f"Checks not applicable: {skipped}."
    )
    if run.checks:
        yield f"To repeat it:\n{folded(printable(repeat_command(run)))}"
