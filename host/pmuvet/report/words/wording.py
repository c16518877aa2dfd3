"""The words that every form of report shares."""

from collections.abc import Sequence

from pmuvet.base.errors import Status
from pmuvet.base.fields import format_numbers
from pmuvet.judge.fitness import Fitness, fitnesses
from pmuvet.judge.hypervisors.matching import matches
from pmuvet.judge.model import GRAVITY, Finding, JudgedCheck, JudgedTrial, Run, Verdict, cpus_of
from pmuvet.judge.needed import ANSWERS, NO_EVIDENCE, needs
from pmuvet.log.causes import describe_cause
from pmuvet.log.paper import PAPER
from pmuvet.log.program_counts import programs_of
from pmuvet.log.source import hypervisor_of, is_simulated
from pmuvet.log.topology import name_cpus
from pmuvet.processors.periods import Limit
from pmuvet.report.words import machine
from pmuvet.report.words.comparison import describe_tries
from pmuvet.report.words.disturbances import readings, storms
from pmuvet.report.words.traps import describe_fault
from pmuvet.report.words.widgets import span

SOURCES = {
    "simulated": "SIMULATED: this shows what pmuvet can detect, and nothing about a real chip.",
    "virtual": "VIRTUAL: these are a hypervisor's counters.",
    "hardware": "HARDWARE: the processor reports no hypervisor.",
    PAPER: "ON PAPER: nothing was measured. Each event is taken to count what its encoding selects.",
    "unknown": "UNKNOWN SOURCE: the log does not say what it ran on.",
}
_SENTENCES = {
    Verdict.VIOLATED: "{who} breaks the rule {}.",
    Verdict.CONTRADICTED: "{who} deviates where the erratum {} predicts, but also where it does not.",
    Verdict.INCONCLUSIVE: "This run cannot decide {}.",
    Verdict.REPRODUCED: "{who} shows the erratum {}.",
    Verdict.NOT_REPRODUCED: "The erratum {} did not show. It may be too rare for this run.",
    Verdict.HOLDS: "{who} keeps the rule {}.",
    Verdict.NOT_APPLICABLE: "There is no verdict on {}.",
}
_UNDER_LINUX = (
    "Linux programmed the counters, so its own workarounds for errata were in force.",
    "The measured kernels ran in ring 3.",
    "An idle sibling cannot be proved halted.",
)
_LINUX_LIMITS = {
    ("interrupts", "unseen"): "Hardware interrupts could not be seen, so one may have fallen in any window.",
    ("barred", "1"): "The sibling was outside the allowed CPUs, so nothing is known of what it ran.",
}
"""By a field of the `core` record, and its value."""
_SIBLINGS = {
    "halt": "sibling halted",
    "spin": "sibling spinning",
    "kernel": "sibling running a kernel",
    "part": "sibling partly busy",
    "none": "no sibling",
}
_UNKNOWN_COUNTER = "Where a trial's counter is `any`, Linux chose it and did not say which."


def banner(run: Run) -> str:
    """The first line of every report: what its counts came from."""
    if not run.boot.machine or not (hypervisor := hypervisor_of(run.boot)):
        return SOURCES[machine.source(run.boot)]
    if is_simulated(run.boot):
        return f"SIMULATED chip under a real {hypervisor}: this shows nothing about a real chip."
    return f"VIRTUAL: these are the counters of a hypervisor, {hypervisor}."


def caveats(run: Run) -> list[str]:
    """What a reader must know before taking the Linux runner's verdicts for the stick's."""
    cores = [core for core in run.boot.cores if core.fields.get("driver") != "none"]
    if run.boot.runner != "linux" or not cores:
        return []
    lines = list(_UNDER_LINUX)
    for (key, value), text in _LINUX_LIMITS.items():
        if labels := [core.label for core in cores if core.fields.get(key) == value]:
            lines.append(text if len(labels) == len(cores) else f"{', '.join(labels)}: {text}")
    if any(trial.trial.point.counter == "any" for trial in run.trials):
        lines.append(_UNKNOWN_COUNTER)
    return lines


def facts(run: Run) -> dict[str, str]:
    """The machine's, and how much of it was measured."""
    known = machine.facts(run.boot)
    if programs := programs_of(run.boot):
        ran = f"{programs.ran:,} of {programs.asked:,} ran, from seed {programs.seed}"
        known["Programs"] = f"{ran}, and {programs.deviated:,} deviated"
        known["Exercised"] = ", ".join(f"{name} {times:,}" for name, times in programs.exercised.items())
    return known | {"Measured": describe_coverage(run)} if known and run.boot.runner != PAPER else known


def describe_coverage(run: Run) -> str:
    measured, listed = run.measured, machine.cpu_count(run.boot)
    text = (
        f"{len(measured)} of {plural(listed, 'processor')}" if listed else plural(len(measured), "processor")
    )
    if measured:
        text += f", with APIC ID{'s' * (len(measured) > 1)} {format_numbers(measured)}"
    in_full = cpus_of(trial for trial in run.trials if trial.valid and not trial.check.is_on_every_cpu)
    if in_full and in_full != measured:
        briefly = ", ".join(dict.fromkeys(each.check.id for each in run.checks if each.check.is_on_every_cpu))
        text += f"; checks other than {briefly} ran on {name_cpus(run.boot, in_full)}"
    return text


def plural(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    if noun.endswith("ss"):
        return f"{number} {noun}es"
    return f"{number} {noun[:-1]}ies" if noun.endswith("try") else f"{number} {noun}s"


def by_gravity(run: Run) -> list[JudgedCheck]:
    return sorted(run.checks, key=lambda check: GRAVITY.index(check.decision.verdict))


def sentence(judged: JudgedCheck, in_guest: bool = False) -> str:
    title = judged.check.fields.get("title", judged.check.id)
    quoted = f"\N{LEFT DOUBLE QUOTATION MARK}{title}\N{RIGHT DOUBLE QUOTATION MARK}"
    return _SENTENCES[judged.decision.verdict].format(
        quoted, who="The guest's PMU" if in_guest else "The processor"
    )


def name_run(run: Run) -> str:
    return run.name or run.log


def name_check(run: Run, judged: JudgedCheck) -> str:
    """On a hybrid chip, with the kind of core."""
    on_core = len(run.boot.kinds) > 1 and not judged.check.is_foreign
    return f"{judged.check.id} on {judged.core.label}" if on_core else judged.check.id


def name_finding(finding: Finding) -> str:
    if finding.is_known_fault and finding.kind == "unexplained":
        return "known fault"
    return finding.kind if finding.value is None else f"{finding.kind}={finding.value}"


def describe_finding(finding: Finding) -> str:
    text = f"{finding.text} {finding.evidence}".rstrip()
    if finding.where:
        text += f" It showed on {finding.where}."
    if number := sum(map(storms, finding.trials)):
        text += f" An interrupt storm ended {plural(number, 'try')}."
    if finding.limit:
        text += f" A driver should limit these periods to {_describe_limit(finding.limit)}."
    return text


def state_finding(run: Run, finding: Finding) -> str:
    return f"{name_finding(finding)}{note_expected(run, finding)}: {describe_finding(finding)}"


def note_expected(run: Run, finding: Finding) -> str:
    return " (expected)" if run.expects(finding) else ""


def describe_expected(run: Run) -> str:
    """The checks whose failures or findings `--expect` keeps from setting the status."""
    names = [each.check.id for each in run.expected_failures]
    names += [trial.check.id for finding in filter(run.expects, run.findings) for trial in finding.trials]
    return ", ".join(dict.fromkeys(names))


def _describe_limit(limit: Limit) -> str:
    if limit.align == 1:
        return f"at least {limit.minimum}"
    return f"multiples of {limit.align}, from {limit.minimum}"


def is_judged(run: Run) -> bool:
    return any(each.decision.verdict != Verdict.NOT_APPLICABLE for each in run.checks)


def needs_care(run: Run) -> bool:
    """Its status is 0, yet nothing was judged, an erratum showed, or a failure was expected."""
    showed = any(each.decision.verdict == Verdict.REPRODUCED for each in run.checks)
    return run.status == Status.EXPLAINED and (showed or not is_judged(run) or bool(describe_expected(run)))


def name_status(run: Run) -> str:
    if run.status == Status.EXPLAINED and describe_expected(run):
        return "as expected"
    if run.status == Status.UNEXPLAINED and hypervisor_of(run.boot) and _are_all_known_faults(run):
        return "known faults"
    return run.status.name.lower() if run.status != Status.EXPLAINED or is_judged(run) else "nothing judged"


def source_label(run: Run) -> str:
    """What follows a verdict that must not pass for a real chip's."""
    if run.boot.runner == PAPER:
        return " (on paper)"
    needed = is_simulated(run.boot) or hypervisor_of(run.boot)
    return f" ({machine.describe_source(run.boot)})" if needed else ""


def conclusion(run: Run) -> str:
    label = source_label(run)
    if run.complete and (answers := [describe_fitness(run, each) for each in fitnesses(run.checks)]):
        return (
            f"{'Incomplete' if run.status == Status.INCOMPLETE else 'Complete'}{label}: {' '.join(answers)}"
        )
    if run.surveys and run.complete and run.status != Status.INCOMPLETE:
        return f"Complete{label}: " + " ".join(each.decision.reason for each, _ in run.surveys)
    if run.status == Status.EXPLAINED:
        if not is_judged(run):
            return f"Nothing was judged{label}: no check reached a verdict."
        if expected := describe_expected(run):
            return f"Complete{label}: the only failures are expected ones, in {expected}."
        if any(attempt.other_cause for trial in run.trials for attempt in trial.tries):
            return f"Complete{label}: there are deviations, but their cause may lie outside the counters."
        if any(attempt.undecided for trial in run.trials for attempt in trial.tries):
            return f"Complete{label}: an erratum's trigger deviates, but its controls could not run."
        if any(trial.recurs for trial in run.trials):
            return f"Complete{label}: errata explain every recurring deviation."
        what = "no deviation recurs" if any(trial.deviating for trial in run.trials) else "no deviation"
        return f"Complete{label}: {what}."
    if run.status == Status.UNEXPLAINED:
        if (hypervisor := hypervisor_of(run.boot)) and _are_all_known_faults(run):
            return f"Complete{label}: each deviation matches a known fault of {hypervisor.title}."
        beyond = ", beyond those expected" if describe_expected(run) else ""
        return f"Complete{label}: there are deviations that no erratum explains{beyond}."
    if run.complete and run.unmet:
        return f"Incomplete{label}: no verdict on the required {', '.join(run.unmet)}."
    if run.complete:
        return f"Incomplete{label}: a check could not be decided."
    return f"Incomplete{label}{'.' if run.checks else ': no verdicts.'}"


def describe_needs(run: Run) -> str:
    """Empty if the run bears on none of Linux's workarounds."""
    found = list(needs(run))
    names = {answer: [each.name for each in found if each.answer == answer] for answer in ANSWERS}
    labels = {answer: answer.capitalize() for answer in ANSWERS} | {NO_EVIDENCE: "No evidence of a need"}
    return " ".join(f"{labels[answer]}: {', '.join(own)}." for answer, own in names.items() if own)


def describe_fitness(run: Run, fitness: Fitness) -> str:
    where = f" on {fitness.tests.core.label}" if len(run.boot.kinds) > 1 else ""
    answer = {True: "is fit", False: "is not fit", None: "is not shown to be fit"}[fitness.is_fit]
    return f"{fitness.event.name}{where} {answer} for record and replay."


def _are_all_known_faults(run: Run) -> bool:
    wrong = [each for each in run.checks if each.decision.verdict in (Verdict.VIOLATED, Verdict.CONTRADICTED)]
    found = (matches(run, each) for each in wrong)
    return all(each.is_known_fault for each in run.findings) and all(
        own and all(match.fault for match in own) for own in found
    )


def describe_trial(trial: JudgedTrial) -> str:
    point = trial.trial.point
    parts = [
        trial.group.name,
        f"kernel {trial.group.fields.get('kernel')}",
        f"counter {point.counter}",
        f"on {format_numbers(trial.trial.cpus)}" if trial.check.is_on_every_cpu else f"thread {point.thread}",
        _SIBLINGS.get(point.sibling, f"sibling {point.sibling}"),
    ]
    if point.mode != "any":
        parts.append(f"mode {point.mode}")
    if point.period is not None:
        parts.append(f"period {point.period}")
    return f"{trial.check.id}: {', '.join(parts)}"


def describe_readings(trials: Sequence[JudgedTrial]) -> str:
    """SHORT/LONG, as in the log. Empty for what is not a count."""
    short, long = readings(trials)
    return f"{span(short)}/{span(long)}" if short else ""


def describe_result(trial: JudgedTrial) -> str:
    if trial.trial.fault:
        return describe_fault(trial.trial.fault)
    if not trial.valid:
        causes = " and ".join(map(describe_cause, trial.trial.invalid))
        return f"invalid because of {causes or 'an unknown cause'}"
    sporadic = trial.sporadic
    steady = [each for each in trial.tries if each.effects and (each.recurs or each.is_claimed)]
    if steady and sporadic:
        return f"{describe_tries(trial, steady)}; sporadically, {describe_tries(trial, sporadic)}"
    return describe_tries(trial, steady or sporadic) or f"no deviation in {plural(trial.total, 'try')}"


def describe_recurring(trial: JudgedTrial) -> str:
    """Under a finding, for which an outlier in the same trial is no evidence."""
    recurring = [attempt for attempt in trial.tries if attempt.recurs]
    return describe_tries(trial, recurring) if recurring else describe_result(trial)


def describe_sporadic(trial: JudgedTrial) -> str:
    return describe_tries(trial, trial.sporadic)
