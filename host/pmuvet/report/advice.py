"""What the reader should do next."""

from pmuvet.errors import Status
from pmuvet.hypervisors.identity import hypervisor_of, is_simulated
from pmuvet.judge.model import Expectation, Run, Verdict
from pmuvet.report import machine, wording
from pmuvet.report.warnings import Kind, warnings

_MAKERS = {"hardware": "the processor's vendor", "virtual": "the hypervisor's maintainers"}


def next_step(run: Run, page: str = "report.html") -> str:
    verdicts = {each.decision.verdict for each in run.checks}
    if run.status == Status.UNEXPLAINED:
        if hypervisor_of(run.boot) and is_simulated(run.boot):
            return f"See {page}. `pmuvet diff` with a run on the bare chip shows what the hypervisor changes."
        if not (maker := _MAKERS.get(machine.source(run.boot))):
            return f"See {page} for the trials behind each deviation."
        return f"Repeat the run. If the deviation stays, send {page} and the log to {maker}."
    if run.status == Status.INCOMPLETE:
        if not run.complete:
            return "Run it again, and keep the log of this run."
        return "Each undecided check says why. Where tries were too few, --soak SECONDS gives more."
    if any(run.expectation(each) == Expectation.UNEXPECTED_PASS for each in run.checks):
        return "Take each unexpected pass out of the --expect file, so that a relapse sets the status."
    if wording.describe_expected(run):
        return f"Nothing is new. {page} has the trials behind each expected failure."
    if Verdict.REPRODUCED in verdicts:
        return f"Check that your driver works round each reproduced erratum: {page} has the workarounds."
    lost = (each for each in warnings(run) if each.kind in (Kind.SKIPPED, Kind.PARTIAL))
    if wording.is_judged(run) and (skipped := {name for each in lost for name in each.checks}):
        checks = wording.plural(len(skipped), "check")
        return f"Nothing is unexplained, but {checks} ran only in part or not at all: {page} says why."
    if wording.is_judged(run):
        return "Nothing needs mending. To look for rarer faults, add --soak SECONDS."
    return f"See {page} for what was measured, or why nothing ran."
