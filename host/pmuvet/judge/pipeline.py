"""Judges one boot: the passes over its tries, then its findings, then its verdicts."""

from collections.abc import Mapping
from dataclasses import replace

from pmuvet.judge.cpu_sets import CpuSet, cpu_sets, join_checks, join_findings, verdict_cpus
from pmuvet.judge.erratum import Faults, explain_by_erratum
from pmuvet.judge.findings import all_findings, evidence_among
from pmuvet.judge.fitness import held_to_survey
from pmuvet.judge.guests import read_as_guest, withheld
from pmuvet.judge.hypervisors.matching import with_known_faults
from pmuvet.judge.inference import infer_faults
from pmuvet.judge.measured import unreadable
from pmuvet.judge.methods import METHODS, explain_by_methods
from pmuvet.judge.model import (
    Analysis,
    Context,
    Decision,
    Finding,
    JudgedCheck,
    JudgedTrial,
    Run,
    Trials,
    Verdict,
    by_check,
    updated,
)
from pmuvet.judge.passes import run_passes
from pmuvet.judge.passes.exits import note_exits
from pmuvet.judge.passes.known import note_known
from pmuvet.judge.passes.recurrence import find_recurrence
from pmuvet.judge.positive_controls import SeenCounting, seen_counting
from pmuvet.judge.skips import left_to_other_runner
from pmuvet.judge.survey import KINDS, judge_scans
from pmuvet.judge.survey.cells import counters_that_moved
from pmuvet.judge.unaffected import skip_unaffected, skip_unsound_pebs
from pmuvet.judge.verdicts import decide
from pmuvet.log.model import Boot, Check, Core
from pmuvet.log.program_counts import unaccounted_programs


def judge(boot: Boot, log: str) -> Run:
    skip_unaffected(boot)
    skip_unsound_pebs(boot)
    in_guest = read_as_guest(boot)
    run = Run(boot, log, narrowings=[judge(each, log) for each in boot.narrowings])
    found: list[tuple[str, Finding]] = []
    for kind in boot.kinds:
        judged: list[JudgedCheck] = []
        for cpu_set in cpu_sets([core for core in kind if core.fields.get("driver") != "none"]):
            checks, findings = _judged(cpu_set, Context(cpu_set.core, in_guest, cpu_set.peers))
            judged += checks
            found += [(cpu_set.core.label, finding) for finding in findings]
        run.checks += join_checks(boot, judged)
    run.findings = join_findings(boot, found)
    if len(boot.kinds) > 1:
        run.checks = _without_needless(run.checks)
    run.checks = held_to_survey(run.checks)
    run.findings = with_known_faults(run)
    if not boot.problems and all(each.decision.verdict != Verdict.VIOLATED for each in run.checks):
        boot.problems += unaccounted_programs(boot)
    return run


def _judged(cpu_set: CpuSet, context: Context) -> tuple[list[JudgedCheck], list[Finding]]:
    measured = [trial for own in cpu_set.trials.values() for trial in own]
    seen = seen_counting(measured, counters_that_moved(cpu_set.trials))
    trials = run_passes([trial for trial in measured if trial.group.role != "proof"], context)

    inferred = infer_faults(evidence_among(trials, cpu_set.core), cpu_set.core)
    faults = {each.trial: finding for finding in inferred for each in finding.trials}
    trials = updated(trials, (each for finding in inferred for each in finding.trials))
    trials = updated(trials, explain_by_methods(trials))

    decisions = _decisions(cpu_set, trials, faults, seen, context)
    trials = _explained_by_errata(trials, decisions, faults, context)
    own = by_check(trials)
    checks = [
        _judged_check(check, own[check], decisions.get(check), seen, cpu_set) for check in cpu_set.trials
    ]
    return checks, all_findings(inferred, trials, checks, cpu_set.core)


def _decisions(
    cpu_set: CpuSet, trials: Trials, faults: Faults, seen: SeenCounting, context: Context
) -> dict[Check, Decision]:
    """Of the rules and the errata."""
    own = by_check(trials)
    errata = sum(check.kind == "erratum" for check in own) * context.peers
    decisions = {}
    for check in (each for each in cpu_set.trials if each.kind not in KINDS):
        decision = _with_resemblance(decide(check, own[check], faults, seen, errata), check, cpu_set.core)
        if context.in_guest:
            decision = _in_guest(decision, check, own[check])
        decisions[check] = replace(decision, reason=decision.reason + note_known(own[check], cpu_set.core))
    return decisions


def _explained_by_errata(
    trials: Trials, decisions: Mapping[Check, Decision], faults: Faults, context: Context
) -> Trials:
    """What an erratum does not claim of its trials must then recur on its own."""
    errata = {check: own for check, own in by_check(trials).items() if check.kind == "erratum"}
    readable = [check for check in errata if not unreadable(check)]
    claimed = [
        each for check in readable for each in explain_by_erratum(errata[check], decisions[check].verdict)
    ]
    rest = [each for check in readable for each in errata[check] if each.trial not in faults]
    return updated(trials, [*claimed, *find_recurrence(updated(rest, claimed), context)])


def _judged_check(
    check: Check, trials: list[JudgedTrial], decision: Decision | None, seen: SeenCounting, cpu_set: CpuSet
) -> JudgedCheck:
    core = cpu_set.core
    if decision is None:
        decision, survey = judge_scans(check, trials, seen, core)
        return JudgedCheck(check, core, [], decision, Analysis(), core.cpus[:1], survey, trials)
    valid = [trial for trial in trials if trial.valid] if check.method in METHODS else []
    analysis = METHODS[check.method].describe(valid) if valid and not unreadable(check) else Analysis()
    return JudgedCheck(check, core, trials, decision, analysis, verdict_cpus(cpu_set, trials))


def _in_guest(decision: Decision, check: Check, trials: Trials) -> Decision:
    if decision.verdict == Verdict.INCONCLUSIVE and not check.problems and (reason := withheld(check)):
        if hits := sum(trial.deviating for trial in trials if trial.group.role == "trigger"):
            reason += f" {hits} trigger tries deviate, but without that group the cause is not known."
        return Decision(Verdict.NOT_APPLICABLE, reason)
    return replace(decision, reason=decision.reason + note_exits(trials))


def _with_resemblance(decision: Decision, check: Check, core: Core) -> Decision:
    other = check.fields.get("resembles")
    elsewhere = any(each.id == other and each.is_foreign for each in core.checks)
    if not other or elsewhere or decision.verdict != Verdict.REPRODUCED:
        return decision
    note = f"No experiment can tell it apart from {other}. {check.fields.get('resemblance', '')}"
    return replace(decision, reason=f"{decision.reason} {note}".rstrip(), resembles=other)


def _without_needless(checks: list[JudgedCheck]) -> list[JudgedCheck]:
    """A check is said not to apply only once, and only if it applies to no kind of core."""

    def applies(each: JudgedCheck) -> bool:
        return each.decision.verdict != Verdict.NOT_APPLICABLE or _is_for_other_runner(each.check)

    named = {each.check.id for each in checks if applies(each)}
    said = set()
    kept = []
    for each in checks:
        words = each.check.id, each.decision.reason
        is_echo = each.decision.verdict == Verdict.NOT_APPLICABLE and words in said
        if each.trials or each.survey or each.check.id not in named or (applies(each) and not is_echo):
            named.add(each.check.id)
            said.add(words)
            kept.append(each)
    return kept


def _is_for_other_runner(check: Check) -> bool:
    return left_to_other_runner([check, *check.groups.values()])
