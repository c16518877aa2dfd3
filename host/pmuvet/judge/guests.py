"""Reads a log as a guest's: what only a guest can run, what it cannot, and what its gaps are."""

from collections import Counter
from collections.abc import Iterable

from pmuvet.base.fields import parse_number
from pmuvet.judge.unaffected import skip_group
from pmuvet.log.model import Boot, Check, Trial
from pmuvet.log.scans import Scanned
from pmuvet.log.source import hypervisor_of

VMRUN_COUNTS = "vmrun-counts"


def read_as_guest(boot: Boot) -> bool:
    """Returns whether it is one."""
    is_guest = hypervisor_of(boot) is not None
    for check in (check for core in boot.cores for check in core.checks):
        for group in check.groups.values():
            if is_guest:
                _name_exits(group.trials.values())
            elif check.id == VMRUN_COUNTS:
                skip_group(group, "guest")
        _name_exits(check.scans.events if is_guest else ())
    return is_guest


def withheld(check: Check) -> str | None:
    """Why a guest cannot run it: the hypervisor refuses a step, or drops a bit that an erratum needs."""
    for group in check.own_groups:
        steps = {
            parse_number(step.split(":")[1])
            for step in group.fields.get("steps", "").split(",")
            if ":" in step
        }
        faults = {trial.fault or "" for trial in group.trials.values()}
        refused = {parse_number(fault.split(":")[1]) for fault in faults if fault.startswith("msr:")}
        if msrs := sorted(steps & refused):
            return f"A guest cannot run '{group.name}': the hypervisor refuses MSR {msrs[0]:#x} with #GP."
        trials = group.trials.values()
        causes = {cause for trial in trials for cause in trial.invalid}
        if check.kind == "erratum" and causes == {"readback"} and not any(each.outcomes for each in trials):
            return f"A guest cannot run '{group.name}': the hypervisor drops bits of its registers."
    return None


def _name_exits(trials: Iterable[Trial | Scanned]) -> None:
    """The runner sees only that a window ran long."""

    def renamed(tally: Counter[str]) -> Counter[str]:
        return Counter({"exit" if cause == "gap" else cause: times for cause, times in tally.items()})

    for trial in trials:
        if trial.redone.get("gap") or trial.invalid.get("gap"):
            trial.redone, trial.invalid = renamed(trial.redone), renamed(trial.invalid)
