"""Lists what a run found wrong: its findings, and the failing checks, events and forms that have none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pmuvet.judge.model import Expectation, Finding, JudgedCheck, JudgedTrial, Run, Trials, Verdict, smallest
from pmuvet.judge.survey.cells import CONTROL
from pmuvet.judge.survey_results import Survey

DISCOVERY = "discover"
FOLDER = "findings"
MOST_DEVIATIONS = 100
"""Of one run. A counter that drifts miscounts a thousand forms of instruction, all for one cause."""
_LONGEST_NAME = 48


@dataclass(frozen=True, eq=False)
class Deviation:
    name: str
    """Its files are named so."""
    text: str
    run: Run
    judged: JudgedCheck
    """The check of its smallest trial."""
    trials: Trials
    smallest: JudgedTrial
    finding: Finding | None = None

    @property
    def is_expected(self) -> bool:
        if self.finding:
            return self.run.expects(self.finding)
        return self.run.expectation(self.judged) == Expectation.MET

    def path(self, ending: str) -> str:
        """In the report's folder."""
        return f"{FOLDER}/{self.name}{ending}"


def list_deviations(runs: Sequence[Run]) -> list[Deviation]:
    """No two have the same name. In each run, those that `--expect` does not cover come first."""
    listed = []
    for run in runs:
        seen: Counter[str] = Counter()
        for each in sorted(_of_run(run), key=lambda each: each.is_expected)[:MOST_DEVIATIONS]:
            name = re.sub(r"[^a-z0-9_]+", "-", each.name.lower())[:_LONGEST_NAME].strip("-") or "unnamed"
            stem = name
            while seen[name]:
                seen[stem] += 1
                name = f"{stem}-{seen[stem]}"
            seen[name] += 1
            listed.append(replace(each, name=f"{name}-{run.anchor}" if run.position else name))
    return listed


def _of_run(run: Run) -> Iterator[Deviation]:
    for finding in (each for each in run.findings if each.trials):
        trial = finding.smallest
        judged = next(each for each in run.checks if any(own.trial is trial.trial for own in each.trials))
        is_nameless = finding.kind == "unexplained" and trial.check.id != DISCOVERY
        name = trial.check.id if is_nameless else finding.kind
        yield Deviation(name, finding.text, run, judged, finding.trials, trial, finding)
    taken = {each.trial for finding in run.findings for each in finding.trials}
    for judged in run.checks:
        if judged.decision.verdict not in (Verdict.VIOLATED, Verdict.CONTRADICTED):
            continue
        if judged.survey:
            for name, text, cells in _of_survey(judged, judged.survey):
                yield Deviation(name, text, run, judged, cells, smallest(cells))
        elif (own := [each for each in judged.trials if each.unexplained]) and taken.isdisjoint(
            each.trial for each in own
        ):
            yield Deviation(judged.check.id, judged.decision.reason, run, judged, own, smallest(own))


def _of_survey(judged: JudgedCheck, survey: Survey) -> Iterator[tuple[str, str, Trials]]:
    events = {event.line: event for event in survey.events}
    forms = {form.code: form for form in survey.forms}
    cells: dict[tuple[str, str], list[JudgedTrial]] = defaultdict(list)
    for cell in (each for each in judged.cells if each.recurs):
        name = cell.group.event
        if cell.group.name == CONTROL:
            cells["dead-counter", f"Counter {cell.trial.point.counter} never counts."].append(cell)
        elif form := forms.get(cell.kernel):
            cells[form.mnemonic, f"{form.mnemonic.upper()} is miscounted."].append(cell)
        elif not (event := events.get(cell.trial.line)):
            cells[name, f"The snippet's count of {name} is wrong."].append(cell)
        elif event.is_faulty:
            why = event.evidence if event.category == "miscounts" else event.failed[0].text
            cells[name, f"{name} miscounts. {why}"].append(cell)
    return ((name, text, own) for (name, text), own in cells.items())
