"""Which shipped checks would run on the processor of a CPUID dump."""

from collections import Counter
from dataclasses import dataclass

from pmuvet.plan.checks import CheckFile, choose_checks
from pmuvet.plan.fitting import Fit, standard_fits
from pmuvet.plan.groups import PlannedGroup
from pmuvet.plan.scripts import decide_condition
from pmuvet.processors.catalogue import Processor, load_processors, match_processor
from pmuvet.processors.cpuid import Thread
from pmuvet.processors.revisions import affects

_ZHAOXIN_VERSION = 2


@dataclass(frozen=True)
class Forecast:
    id: str
    kind: str
    title: str
    cpus: list[str]
    """The names that pmuvet has for the types of core that run it."""
    depends_on: list[str]
    """Needs and conditions that the dump cannot show, without which none of it runs."""


def obstacle(thread: Thread) -> str | None:
    """Why no check can run at all."""
    if not thread.long_mode:
        return "the processor has no 64-bit mode"
    if thread.pmu.driver is None:
        return "CPUID shows no PMU"
    return None if _processor(thread) else "pmuvet has no driver for this PMU"


def forecast(threads: list[Thread]) -> list[Forecast]:
    sizes = Counter(thread.core for thread in threads)
    cores = {thread.signature: thread for thread in sorted(threads, key=lambda each: sizes[each.core])}
    usable = {}
    for thread in cores.values():
        if not obstacle(thread) and (processor := _processor(thread)):
            smt = None if len(threads) == 1 and thread.thread_bits else sizes[thread.core] > 1
            usable[processor.name] = thread, _traits(thread, processor, smt)
    in_plan = {each.name: each.variant_of or each.name for each in load_processors()}
    rows = []
    for check in choose_checks([], []) if usable else ():
        if not affects(check.affects, threads[0].model, threads[0].stepping):
            continue
        fits = standard_fits(check.id)
        open_needs = {name: _open_needs(check, fits[name], *usable[name]) for name in usable if name in fits}
        if runs := {name: needs for name, needs in open_needs.items() if needs is not None}:
            cpus = [in_plan[name] for name in runs]
            rows.append(Forecast(check.id, check.kind, check.title, cpus, min(runs.values(), key=len)))
    return rows


def _processor(thread: Thread) -> Processor | None:
    found = match_processor(thread.signature)
    if thread.pmu.driver == "zhaoxin" and thread.pmu.version != _ZHAOXIN_VERSION:
        return None
    return found if found and found.driver == thread.pmu.driver else None


def _traits(thread: Thread, processor: Processor, smt: bool | None) -> dict[str, bool | None]:
    """None stands for what the dump cannot show."""
    pebs = thread.pmu.driver == "intel" and (thread.debug_store or "arch-pebs" in processor.features)
    return {
        "smt": smt,
        "no-smt": None if smt is None else not smt,
        "pebs": None if pebs else False,
        "anythread": thread.pmu.any_thread,
        "stick": True,
        "linux": False,
    }


def _open_needs(
    check: CheckFile, fit: Fit, thread: Thread, traits: dict[str, bool | None]
) -> list[str] | None:
    """Those of the least demanding group, or None if no group can run."""
    groups = (group for _, group in fit.groups if check.kind != "erratum" or group.trials.role == "trigger")
    demands = (
        {need: traits.get(need) for need in sorted({*check.needs, *group.needs})} | _condition(group, thread)
        for group in groups
    )
    possible = (
        [need for need, met in each.items() if met is None] for each in demands if False not in each.values()
    )
    return min(possible, key=len, default=None)


def _condition(group: PlannedGroup, thread: Thread) -> dict[str, bool | None]:
    """The text of the group's `when`, and whether it holds."""
    if "when" not in group.fields:
        return {}
    holds = decide_condition(str(group.fields["when"]), {"version": thread.pmu.version}, thread.read)
    return {group.trials.table.get("when", str): holds}
