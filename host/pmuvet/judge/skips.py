"""Says why a check, or some of its groups, did not run."""

from collections import Counter
from collections.abc import Iterable

from pmuvet.log.model import Check, Group

_MACHINE = {
    "cpu": "It is not for this processor.",
    "smt": "It needs SMT, which is off or absent.",
    "no-smt": "It needs SMT to be off.",
    "pebs": "It needs PEBS, which is not usable here.",
    "debug-store": "It needs PEBS in the debug store, and this processor has only architectural PEBS.",
    "umask2": "It needs the second unit mask, which this core lacks.",
    "eq": "It needs the event select's EQ bit, which this core lacks.",
    "anythread": "It needs AnyThread, which this processor lacks.",
    "feature": "It needs a feature that this processor lacks.",
    "busy": "It needs a counter that the machine's firmware uses.",
    "memory": "It needs a cache that this processor lacks, or more memory than is free.",
    "guest": "It needs a hypervisor.",
    "smi-count": "It needs a count of SMIs, which this processor lacks.",
}
_RUNNER = {
    "stick": "the stick, for what Linux does not allow, such as MSR writes, ring 0 or a halted sibling",
    "paranoid": "the stick, or perf_event_paranoid 1 or lower, to count in ring 0",
    "rdpmc": "the stick, or RDPMC, without which Linux does not tell which counter it gave",
    "refused": "the stick, because Linux refuses the event, its periods or its counter",
    "sample-rate": "the stick, or more sampling than perf_event_max_sample_rate allows here",
    "linux": "the Linux runner (`pmuvet run --local`)",
}
"""What is needed, where the runner is the obstacle and not the machine."""


def why_skipped(parts: Iterable[Check | Group]) -> str:
    """The runner's reasons if it has any, since another runner could get further; else the first, if any."""
    skips = [part.skip for part in parts if part.skip]
    if needs := dict.fromkeys(_RUNNER[skip] for skip in skips if skip in _RUNNER):
        return " ".join(f"It needs {need}." for need in needs)
    return why_needed(skips[0]) if skips else ""


def why_needed(skip: str) -> str:
    return _MACHINE.get(skip) or f"It needs {_RUNNER.get(skip, skip)}."


def left_to_other_runner(parts: Iterable[Check | Group]) -> bool:
    return any(part.skip in _RUNNER for part in parts)


def note_skipped(check: Check, groups: Iterable[Group]) -> str:
    """Sentences to add to a verdict's reason, on those of the groups that are left to another runner."""
    skips = Counter(group.skip for group in groups if group.skip in _RUNNER)
    return "".join(
        f" {number} of its {len(check.own_groups)} groups "
        f"{'was skipped, and needs' if number == 1 else 'were skipped, and need'} {_RUNNER[skip]}."
        for skip, number in skips.items()
    )
