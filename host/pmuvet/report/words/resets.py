"""What disturbed a run: trials that hung the machine, and tries that were repeated."""

from pmuvet.judge.model import JudgedTrial, Run
from pmuvet.log.causes import name_cause
from pmuvet.report.words.disturbances import add_up, describe_causes
from pmuvet.report.words.traps import describe_fault
from pmuvet.report.words.wording import describe_trial


def resets(run: Run) -> list[JudgedTrial]:
    return [each for each in run.trials if each.trial.was_reset]


def describe_reset(trial: JudgedTrial) -> str:
    name = "A trial" if trial.trial.number is None else f"Trial {trial.trial.number}"
    return f"{name} {describe_fault('reset')} ({describe_trial(trial)})."


def describe_redone(run: Run) -> str:
    redone = add_up(trial.trial.redone for trial in run.trials)
    return f"Tries repeated: {describe_causes(redone, name_cause)}." if redone else ""
