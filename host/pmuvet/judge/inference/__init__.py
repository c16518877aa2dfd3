"""Infers the rule behind recurring deviations, from the trials alone."""

from collections.abc import Sequence

from pmuvet.judge.inference.count_faults import drift, overcounts
from pmuvet.judge.inference.counter_faults import counter_faults
from pmuvet.judge.inference.period_faults import period_faults
from pmuvet.judge.inference.phrases import on_counters
from pmuvet.judge.model import Finding, JudgedTrial, by_check
from pmuvet.log.model import Core

NO_ERRATUM = "No erratum explains"


def infer_faults(trials: Sequence[JudgedTrial], core: Core) -> list[Finding]:
    """Each rule takes the trials that it accounts for, and leaves the rest to the next.

    A finding has its trials in a new form, if its rule tells better than their rate which tries recur.
    """
    findings = counter_faults(trials, core)
    for infer in drift, overcounts, period_faults:
        taken = {each.trial for finding in findings for each in finding.trials}
        findings += infer(
            [each for each in trials if each.valid and each.decides and each.trial not in taken]
        )
    return findings


def unexplained(trials: Sequence[JudgedTrial]) -> list[Finding]:
    """What is left once the rules and the errata have had their share: one finding for each check."""
    findings = []
    for check, own in by_check(trial for trial in trials if trial.unexplained).items():
        number = "1 trial" if len(own) == 1 else f"{len(own)} trials"
        where = f", {on_counters(own)}" if any(trial.uses_its_counter for trial in own) else ""
        text = f"{NO_ERRATUM} the deviation in {number} of {check.id}{where}."
        deviating, total = sum(trial.deviating for trial in own), sum(trial.total for trial in own)
        rate = f"{deviating} of {'its' if len(own) == 1 else 'their'} {total} tries deviate."
        findings.append(Finding("unexplained", None, text, own, evidence=rate))
    return findings
