"""What the reader should do next."""

from pathlib import Path
from typing import NamedTuple

from pmuvet.base.errors import Status
from pmuvet.findings.deviations import Deviation
from pmuvet.findings.experiments import NARROWING, SMALLEST, experiment_files
from pmuvet.findings.narrowing import find_narrowing
from pmuvet.judge.fitness import fitnesses
from pmuvet.judge.model import Expectation, JudgedTrial, Run, Verdict
from pmuvet.log.paper import PAPER
from pmuvet.log.source import hypervisor_of, is_simulated
from pmuvet.report.words import wording
from pmuvet.report.words.commands import experiment_command, image_command, run_command, simulated_chip
from pmuvet.report.words.repeat import repeat_command
from pmuvet.report.words.warnings import Kind, warnings

_SOAK = "60s"
_NOT_UNDER_LINUX = ("steps", "prime", "pmi", "unmask", "sibling_turns")
"""Fields of a group that only the stick can honour."""


class Advice(NamedTuple):
    text: str
    command: str


def advise(deviation: Deviation, folder: Path = Path()) -> Advice:
    """The one command that would tell most about it. `folder` is the report's."""
    run, files, narrowing = deviation.run, experiment_files(deviation), find_narrowing(deviation)
    if not files:
        return Advice("See whether it comes back", repeat_command(run, deviation.judged.check.id))
    smallest = str(folder / deviation.path(SMALLEST))
    if NARROWING in files and not (narrowing and narrowing.tries):
        command = experiment_command(run, str(folder / deviation.path(NARROWING)))
        return Advice("Try it on other counters, cores and code, to see what it depends on", command)
    if narrowing and not narrowing.trial:
        return Advice("Give it more tries", experiment_command(run, smallest, "--soak", _SOAK))
    if hypervisor_of(run.boot):
        text = "See whether the chip does the same without the hypervisor"
        return Advice(text, _on_the_stick(run, smallest))
    if run.boot.runner == "linux":
        return Advice("See whether the chip does the same without Linux", _on_the_stick(run, smallest))
    if _can_run_under_linux(deviation):
        target = [*simulated_chip(run), "--boot", "linux"] if is_simulated(run.boot) else ["--local"]
        text = "See whether it also shows when Linux programs the counters"
        return Advice(text, run_command(target, smallest))
    if is_simulated(run.boot):
        return Advice("See it again on its own", experiment_command(run, smallest))
    text = "Boot this on another machine with the same processor, to see whether only this one has it"
    return Advice(text, _on_the_stick(run, smallest))


def _on_the_stick(run: Run, experiment: str) -> str:
    return (
        run_command(simulated_chip(run), experiment) if is_simulated(run.boot) else image_command(experiment)
    )


def _can_run_under_linux(deviation: Deviation) -> bool:
    """By docs/linux.md. Where Linux loads the counter, its own limits on periods hide a period's fault."""
    trial: JudgedTrial = deviation.smallest
    fields, point = trial.group.fields, trial.trial.point
    is_plain = trial.measure.counts_events and point.sibling not in ("paired", "part") and not point.preload
    has_driver = deviation.judged.core.fields.get("driver") != "netburst"
    needs_stick = "stick" in fields.get("needs", "") or "sibling:" in fields.get("also", "")
    is_slope = not (trial.typical and trial.typical.excess)
    return (
        is_plain
        and is_slope
        and has_driver
        and not needs_stick
        and fields.keys().isdisjoint(_NOT_UNDER_LINUX)
    )


def next_step(run: Run, page: str = "report.html") -> str:
    """For the run as a whole."""
    verdicts = {each.decision.verdict for each in run.checks}
    if any(survey.metrics for _, survey in run.surveys) and run.status != Status.INCOMPLETE:
        if run.status == Status.UNEXPLAINED:
            return f"See {page} for each wrong metric's formula, counts and right value."
        if run.boot.runner == PAPER:
            return "To measure the metrics, give a target such as --local in place of --cpu."
        return f"See {page} for each metric's value on each kernel."
    if run.complete and any(fitnesses(run.checks)):
        return f"See {page} for each test's tries, and the survey's count on each kernel."
    if run.status == Status.UNEXPLAINED:
        return f"See {page} for the trials behind each deviation, and what to try next."
    if run.status == Status.INCOMPLETE:
        if run.boot.cores and all(core.fields.get("driver") == "none" for core in run.boot.cores):
            return "Mend the problem above so that this machine has a PMU, or run pmuvet on another machine."
        if not run.complete:
            return "Run it again, and keep the log of this run."
        if any("throttled" in each.trial.invalid for each in run.invalid):
            return "Linux throttled the sampling. Raise kernel.perf_event_max_sample_rate, and run as root."
        return "Each undecided check says why. Where tries were too few, --soak SECONDS gives more."
    if any(run.expectation(each) == Expectation.UNEXPECTED_PASS for each in run.checks):
        return "Take each unexpected pass out of the --expect file, so that the fault cannot return unseen."
    if wording.describe_expected(run):
        return f"Nothing is new. {page} has the trials behind each expected failure."
    if Verdict.REPRODUCED in verdicts:
        return f"Check that your driver works around each reproduced erratum: {page} has the workarounds."
    lost = (each for each in warnings(run) if each.kind in (Kind.SKIPPED, Kind.PARTIAL))
    if wording.is_judged(run) and (skipped := {name for each in lost for name in each.checks}):
        checks = wording.plural(len(skipped), "check")
        return f"Nothing is unexplained, but {checks} ran only in part or not at all: {page} says why."
    if wording.is_judged(run):
        return "No fault was found. To look for rarer faults, add --soak SECONDS."
    return f"See {page} for what was measured, or why nothing ran."
