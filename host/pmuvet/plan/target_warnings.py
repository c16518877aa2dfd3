"""Tells, before it boots, whether a known machine can run an experiment."""

from collections.abc import Sequence

from pmuvet.base.mistakes import Mistakes
from pmuvet.plan.checks import CheckFile
from pmuvet.plan.fitting import fit_check
from pmuvet.plan.groups import PlannedGroup
from pmuvet.plan.unsupported import Absent
from pmuvet.processors.catalogue import Processor

_RUNNER_NEEDS = {
    "firmware": ("linux", "it needs the Linux runner; use --local or --boot linux"),
    "linux": ("stick", "it needs the stick"),
}
"""The need that each runner does not meet, and the advice."""


def vet_target(
    check: CheckFile, processors: Sequence[Processor], cpu: str, smt: bool, runner: str = "firmware"
) -> list[str]:
    """Says what will be left out. Raises if the file is meant for this machine and cannot run on it."""
    fits = fit_check(check, processors, cpu)
    # A hybrid chip runs the file if any kind of its cores does.
    chips = {each.name: each.chip for each in processors if each.unit != "cpu"}
    cores = (
        fit for name, fit in fits.items() if name in chips and chips[name] == chips.get(cpu) and fit.groups
    )
    fit = fits[cpu] if cpu in fits and fits[cpu].groups else next(cores, fits.get(cpu))
    smt_need, setting = ("no-smt", "off") if smt else ("smt", "on")
    unmet = dict([(smt_need, f"it needs SMT {setting}; use --smt {setting}"), _RUNNER_NEEDS[runner]])

    def advice(needs: Sequence[str]) -> str | None:
        return next((text for need, text in unmet.items() if need in needs), None)

    if fit is None:
        return [f"{check.file.path}: it will be skipped: its cpus leave out {cpu}"]
    if text := advice(check.needs):
        return [f"{check.file.path}: it will be skipped: {text}"]
    reasons = list(dict.fromkeys(map(str, fit.refusals)))
    if not fit.groups or not all(isinstance(refusal, Absent) for refusal in fit.refusals):
        raise Mistakes(*reasons or [f"{check.file.path}: it has no trigger for {cpu}"])
    idle = [
        f"{group.trials.table.place('events')}: {group.notes['what']} "
        f"on counter {group.fields['counter']}: {text}"
        for _, group in fit.groups
        if (text := advice(group.needs + ["smt"] * _only_with_smt(group)))
    ]
    reasons += dict.fromkeys(idle)
    if len(idle) == len(fit.groups):
        raise Mistakes(*reasons)
    return [f"left out: {reason}" for reason in reasons]


def _only_with_smt(group: PlannedGroup) -> bool:
    modes = group.trials.table.strings("modes") or ["any"]
    return "halt" not in group.trials.siblings or group.fields["thread"] == "1" or "any" not in modes
