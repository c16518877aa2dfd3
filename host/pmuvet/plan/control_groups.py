"""Gives a positive control to trials that expect a count of 0, which a dead counter would pass."""

from collections.abc import Iterator, Sequence

from pmuvet.base.fields import parse_range
from pmuvet.plan.groups import PlannedGroup
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.generic import LEVELS, levels_in

_TURNS = 100


def control_groups(groups: Sequence[PlannedGroup], processor: Processor) -> Iterator[PlannedGroup]:
    """One for each set of counters on which no group expects anything."""
    counts = [group for group in groups if group.trials.measurement.counts_events]
    covered = {each for group in counts if _expects_events(group, processor) for each in _counters(group)}
    for group in counts:
        counters = str(group.fields["counter"])
        if _counters(group) <= covered or "nothing" in str(group.notes["judge"]):
            continue
        covered |= _counters(group)
        first = counters.split(",")[0]
        takers = filter(None, map(generic_events(processor).get, ("instructions", "cycles")))
        # A fixed counter counts its own event, whichever is named.
        event = next((e for e in takers if first[0] == "f" or parse_range(first)[0] in e.general), None)
        if event:
            fields: dict[str, object] = {
                "needs": group.fields["needs"],
                "kernel": "loop",
                "event": hex(event.encode(processor.driver, ["kernel"])),
                "counter": counters,
                "spare": group.fields["spare"],
                "turns": _TURNS,
                "repeats": 1,
                **processor.workarounds,
            }
            notes: dict[str, object] = {"role": "proof", "what": event.name, "judge": "nothing"}
            yield PlannedGroup(group.trials, fields, notes, group.needs, group.points // group.trials.points)


def _counters(group: PlannedGroup) -> set[tuple[str, object]]:
    """Each with the spare counters to which it may move."""
    spare = group.fields["spare"]
    return {(each, spare if each in _listed(spare) else "") for each in _listed(group.fields["counter"])}


def _listed(counters: object) -> list[str]:
    items = filter(None, str(counters).split(","))
    return [str(each) for item in items for each in ([item] if item[0] == "f" else parse_range(item))]


def _expects_events(group: PlannedGroup, processor: Processor) -> bool:
    if "nonzero" in str(group.notes["judge"]) or group.notes["per_turn"]:
        return True
    kernel = next(each for each in group.trials.kernels if each.name == group.fields["kernel"])
    level = LEVELS[not group.fields.get("ring")]
    sees = level in levels_in(int(str(group.fields["event"]), 16), processor.driver)
    return sees and group.fields["counts"] in kernel.per_turn
