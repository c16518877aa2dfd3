"""Looks up a guest's violations among its hypervisor's known faults. It changes no verdict and no status."""

from dataclasses import replace

from pmuvet.judge.hypervisors.faults import FaultMatch, match_faults
from pmuvet.judge.inference import NO_ERRATUM
from pmuvet.judge.model import Finding, JudgedCheck, Run, Verdict
from pmuvet.log.source import hypervisor_of


def matches(run: Run, judged: JudgedCheck) -> list[FaultMatch]:
    """Empty unless the check is a rule that is violated in a guest."""
    hypervisor = hypervisor_of(run.boot)
    if not hypervisor or judged.decision.verdict != Verdict.VIOLATED or judged.survey:
        return []
    groups: dict[str, set[str]] = {}
    for trial in (t for t in judged.trials if t.recurs and t.decides and t.group.role != "probe"):
        effects = groups.setdefault(trial.group.name, set())
        effects.update(effect for attempt in trial.tries if attempt.recurs for effect in attempt.effects)
    return match_faults(hypervisor, run.boot.machine.get("vendor", ""), judged.check.id, groups)


def with_known_faults(run: Run) -> list[Finding]:
    """The run's findings, of which none is said to be unexplained where a known fault accounts for it."""
    if not (hypervisor := hypervisor_of(run.boot)):
        return run.findings
    known = {
        (judged.check.id, group)
        for judged in run.checks
        for match in matches(run, judged)
        if match.fault
        for group in match.groups
    }

    def revised(finding: Finding) -> Finding:
        number = sum((trial.check.id, trial.group.name) in known for trial in finding.trials)
        if not number:
            return finding
        fault = f"A known fault of {hypervisor.title}"
        if number < len(finding.trials):
            return replace(finding, text=f"{finding.text} {fault} matches {number} of those trials.")
        if NO_ERRATUM in finding.text:
            text = finding.text.replace(NO_ERRATUM, f"{fault} matches")
            return replace(finding, text=text, is_known_fault=True)
        return replace(finding, text=f"{finding.text} {fault} matches it.", is_known_fault=True)

    return list(map(revised, run.findings))
