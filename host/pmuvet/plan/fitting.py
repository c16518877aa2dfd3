"""Works out which groups of a check each processor gets, and which refusals are the user's mistakes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from pmuvet.base.errors import UsageError
from pmuvet.base.mistakes import MistakeList
from pmuvet.base.toml_table import Table
from pmuvet.events.cpus import core_named
from pmuvet.events.model import UnknownEvent
from pmuvet.events.names import matching_names
from pmuvet.events.syntax import parse
from pmuvet.plan.checks import CheckFile, shipped_check
from pmuvet.plan.control_groups import control_groups
from pmuvet.plan.groups import PlannedGroup, build_groups
from pmuvet.plan.trials import Trials
from pmuvet.plan.unsupported import Absent, Unsupported
from pmuvet.processors.catalogue import Processor, load_processors, select


@dataclass
class Fit:
    """A check on one of the processors that it is for."""

    groups: list[tuple[int, PlannedGroup]] = field(default_factory=list)
    """Each with the number of its `[[trials]]` table."""
    refusals: list[Unsupported] = field(default_factory=list)
    controls: list[PlannedGroup] = field(default_factory=list)
    """The positive controls that the groups need."""


def fit_check(check: CheckFile, processors: Sequence[Processor], target: str | None = None) -> dict[str, Fit]:
    """A processor leaves out what it cannot run, unless the file names it or no other can run that either."""
    cpus = _selectors(check.file, "cpus")
    fits: dict[str, Fit] = defaultdict(Fit)
    mistakes = MistakeList()
    for index, trials in enumerate(check.trials):
        own_cpus = _selectors(trials.table, "cpus")
        chosen = [each for each in processors if each.is_among(cpus) and each.is_among(own_cpus)]
        if not chosen:
            mistakes.add(trials.table.error("cpus", "none of them is among the file's own cpus"))
        elif not (chosen := _chosen(trials, chosen)):
            mistakes.add(trials.table.error("except_cpus", "leaves no processor"))
        for name in trials.events:
            refusals: dict[str, Unsupported] = {}
            takers = _takers(name, chosen, processors)
            for processor in takers:
                if refusal := _add_groups(fits[processor.name], check, index, name, processor):
                    refusals[processor.name] = refusal
            if named := [refusal for cpu, refusal in refusals.items() if cpu in (*cpus, *own_cpus)]:
                mistakes.add(named[0])
            elif takers and len(refusals) == len(takers):
                mistakes.add(_most_telling(name, refusals, target))
    mistakes.raise_any()
    fits = _completed(check, fits, processors)
    if not any(fit.groups for fit in fits.values()):
        raise check.file.error("trials", "an erratum needs a trigger")
    return fits


@cache
def standard_fits(check_id: str) -> Mapping[str, Fit]:
    """Of a shipped check, on the processors as they are shipped."""
    return fit_check(shipped_check(check_id), load_processors())


def fit_shipped(check: CheckFile, processors: Sequence[Processor], wanted: Collection[str]) -> dict[str, Fit]:
    """As `fit_check` gives for the wanted processors, without looking for mistakes on the others."""
    cpus = _selectors(check.file, "cpus")
    fits: dict[str, Fit] = defaultdict(Fit)
    for index, trials in enumerate(check.trials):
        chosen = _chosen(trials, [each for each in processors if each.is_among(cpus)])
        for name in trials.events:
            for processor in _takers(name, chosen, processors):
                if processor.name in wanted:
                    _add_groups(fits[processor.name], check, index, name, processor)
    return _completed(check, fits, processors)


def _chosen(trials: Trials, processors: Sequence[Processor]) -> list[Processor]:
    cpus, excepted = _selectors(trials.table, "cpus"), _selectors(trials.table, "except_cpus")
    return [each for each in processors if each.is_among(cpus) and not (excepted and each.is_among(excepted))]


def _takers(event: str, chosen: list[Processor], processors: Sequence[Processor]) -> list[Processor]:
    return chosen if _is_pattern(event) else _cores_for(event, chosen, processors)


def _add_groups(
    fit: Fit, check: CheckFile, index: int, event: str, processor: Processor
) -> Unsupported | None:
    try:
        fit.groups += [(index, each) for each in _groups(check.trials[index], event, processor, check.needs)]
    except Unsupported as refusal:
        fit.refusals.append(refusal)
        return refusal
    return None


def _completed(check: CheckFile, fits: dict[str, Fit], processors: Sequence[Processor]) -> dict[str, Fit]:
    """With balanced controls and the positive ones, in the order of the processors."""
    fitted = [processor for processor in processors if processor.name in fits]
    for processor in fitted:
        fit = fits[processor.name]
        if check.kind == "erratum":
            _balance(check, processor.name, fit)
        fit.controls = list(control_groups([group for _, group in fit.groups], processor))
    return {processor.name: fits[processor.name] for processor in fitted}


def _is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def _groups(trials: Trials, name: str, processor: Processor, needs: Sequence[str]) -> list[PlannedGroup]:
    """A pattern stands for those events of the processor's table that match it and can run."""
    if not _is_pattern(name):
        return list(build_groups(trials, name, processor, needs))
    groups: list[PlannedGroup] = []
    refusal = trials.table.error("events", f"no event matches {name!r}", Absent)
    for event in matching_names(processor, [name]):
        try:
            groups += list(build_groups(trials, event, processor, needs))
        except Unsupported as unfit:
            refusal = unfit
    if not groups:
        raise refusal
    return groups


def _cores_for(event: str, chosen: list[Processor], processors: Sequence[Processor]) -> list[Processor]:
    """A string that names a kind of core is for that core of each chosen chip."""
    if not (pmu := parse(event).pmu):
        return chosen
    names = {core_named(each, pmu).name for each in chosen}
    return [each for each in processors if each.name in names]


def _selectors(table: Table, key: str) -> list[str]:
    selectors = [text.strip().lower() for text in table.strings(key)]
    for selector in selectors:
        try:
            select(selector)
        except UsageError as error:
            raise table.error(key, str(error)) from None
    return selectors


def _most_telling(event: str, refusals: dict[str, Unsupported], target: str | None) -> Unsupported:
    """Prefers a processor that has the event, then the target, then the one that offers the nearest name."""

    def rank(cpu: str) -> tuple[bool, bool, float]:
        cause = refusals[cpu].__cause__
        likeness = cause.likeness if isinstance(cause, UnknownEvent) else 0
        return not isinstance(refusals[cpu], Absent), cpu == target, likeness

    return refusals[max(refusals, key=rank)]


def _balance(check: CheckFile, cpu: str, fit: Fit) -> None:
    """Gives each control and workaround at least the triggers' tries, unless it sets its own passes."""
    groups = [group for _, group in fit.groups]
    roles = {group.trials.role for group in groups}
    if "trigger" not in roles:
        fit.groups.clear()
    elif "control" not in roles:
        if not any(trials.role == "control" for trials in check.trials) or not fit.refusals:
            raise check.file.error("trials", f"an erratum needs a control, and {cpu} gets none")
        fit.groups.clear()
    wanted = sum(group.tries * group.passes for group in groups if group.trials.role == "trigger")
    for group in groups:
        if group.trials.role != "trigger" and group.tries < wanted:
            group.fields.setdefault("passes", -(-wanted // group.tries))
