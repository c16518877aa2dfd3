"""Gathers the findings of a set of processors, and says what each looks like."""

from collections.abc import Sequence
from dataclasses import replace

from pmuvet.judge.inference import unexplained
from pmuvet.judge.measured import unreadable
from pmuvet.judge.model import Finding, JudgedCheck, Trials, Verdict, updated
from pmuvet.judge.passes.other_causes import blames_declaration, interference, name_interference
from pmuvet.judge.resemblance import name_errata, name_unchecked, resembled
from pmuvet.log.model import Core


def evidence_among(trials: Trials, core: Core) -> Trials:
    """An erratum that cannot be read cannot claim its deviations, which must not pass for unexplained.

    A scan's deviations are told by event, and are no findings.
    """
    unread = set(filter(unreadable, {trial.check for trial in trials}))
    return [
        each
        for each in trials
        if core.fields and not each.trial.item and (each.group.role == "rule" or each.check not in unread)
    ]


def all_findings(
    inferred: Sequence[Finding], trials: Trials, checks: Sequence[JudgedCheck], core: Core
) -> list[Finding]:
    """Takes the trials in their last form."""
    taken = {each.trial for finding in inferred for each in finding.trials}
    last = [each for each in trials if each.trial in taken]
    findings = [replace(finding, trials=list(updated(finding.trials, last))) for finding in inferred]
    rest = [each for each in evidence_among(trials, core) if each.trial not in taken]
    if findings:  # A broken counter fails whatever script uses it. The rule's verdict says so.
        rest = [trial for trial in rest if not trial.measure.takes_script]
    cleared = {each.check.id for each in checks if each.decision.verdict == Verdict.NOT_REPRODUCED}
    return [_with_look_alikes(finding, core, cleared) for finding in findings + unexplained(rest)]


def _with_look_alikes(finding: Finding, core: Core, cleared: set[str]) -> Finding:
    """A counter that stands still has no look-alike. `cleared` are the errata that did not reproduce."""
    trials = [trial for trial in finding.trials if trial.unexplained]
    if all(trial.counted is False for trial in trials):
        return finding
    errata = [check for check in resembled(trials, core) if check.id not in cleared]
    causes = interference(trials, core)
    text = finding.text + blames_declaration(trials) + name_errata(errata, trials) + name_interference(causes)
    text += name_unchecked(trials, core)
    return replace(finding, text=text, resembles=[check.id for check in errata], interference=causes)
