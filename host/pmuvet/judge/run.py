"""Judges one boot."""

from pmuvet.judge.findings import counter_faults, other_findings
from pmuvet.judge.methods import METHODS
from pmuvet.judge.model import Analysis, JudgedCheck, JudgedTrial, Run
from pmuvet.judge.statistics import mark_recurrence
from pmuvet.judge.tries import measure_trials
from pmuvet.judge.verdicts import decide
from pmuvet.log.model import Boot, Core


def judge(boot: Boot, log: str) -> Run:
    run = Run(boot, log)
    for core in boot.cores:
        if core.fields.get("driver") != "none":
            _judge_core(run, core)
    return run


def _judge_core(run: Run, core: Core) -> None:
    trials = {check: measure_trials(check, core) for check in core.checks}
    every_trial = [trial for own in trials.values() for trial in own]
    methods = {check: METHODS[check.method] for check in core.checks if check.method in METHODS}
    valid = {check: [trial for trial in trials[check] if trial.valid] for check in methods}
    for check, method in methods.items():
        method.mark(valid[check])
    mark_recurrence(every_trial)

    evidence = [trial for trial in every_trial if core.fields and _is_evidence(trial)]
    findings = counter_faults(evidence, core)
    faults = {trial: finding for finding in findings for trial in finding.trials}
    for check, own in trials.items():
        analysis = (
            methods[check].describe(valid[check]) if valid.get(check) and not check.problems else Analysis()
        )
        run.checks.append(JudgedCheck(check, core, own, decide(check, own, faults), analysis))
    run.findings += findings + other_findings([trial for trial in evidence if trial not in faults])


def _is_evidence(trial: JudgedTrial) -> bool:
    """An erratum with lost records cannot claim its deviations, and they must not pass for unexplained."""
    return trial.group.role == "rule" or not trial.check.problems
