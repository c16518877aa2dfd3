"""Whether a metric's events can be on the counters together."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pmuvet.events.model import Encoding
from pmuvet.metrics.expressions import Node
from pmuvet.metrics.terms import Terms
from pmuvet.metrics.values import Evaluator, Values
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.constraints import is_merged, is_top_down_share


def misfit(formula: Node, terms: Terms, processor: Processor) -> str:
    """For a group of perf's, which has the events of the branches that are taken. Empty if it can fit."""
    reasons = []
    for smt_on, counters in (True, processor.general), (False, processor.general_without_smt):
        test = Evaluator(1, functools.partial(_literal, terms, smt_on))
        events = {terms[name].event for name in _taken(formula, test, set())} - {""}
        reasons.append(_why_not([terms.encodings[each] for each in sorted(events)], counters, processor))
    return reasons[-1] if all(reasons) else ""


def _literal(terms: Terms, smt_on: bool, name: str) -> Values:
    return [{"smt_on": smt_on, "core_wide": True}.get(terms[name].counts)]


def _taken(node: Node, test: Evaluator, seen: set[Node]) -> Iterator[str]:
    if node in seen:
        return
    seen.add(node)
    if node.kind == "name":
        yield node.text
    (known,) = test(node.parts[0]) if node.kind == "if" else [None]
    for part in node.parts if known is None else [node.parts[1 if known else 2]]:
        yield from _taken(part, test, seen)


def _why_not(events: Sequence[Encoding], general: int, processor: Processor) -> str:
    events = [each for each in events if not is_top_down_share(each.plan_value)]
    lone = next((each for each in events if each.alone), None)
    if lone and sum(each.fixed is None for each in events) > 1:
        return f"Its events cannot be counted at once, as {lone.typed} must be alone."
    every = [str(each) for each in range(general)]
    wishes = [_counters(each, general) for each in events]
    if _fit([*wishes, *(every for each in events if is_merged(processor, each.plan_value))]):
        return ""
    return f"Its {len(events)} events do not fit the counters at once, so perf counts them in turns."


def misplaced(counters: Mapping[str, str], events: Mapping[str, Encoding], processor: Processor) -> str:
    """For a group of likwid's, which chooses the counters. Both are by the event's name."""
    for name, event in events.items():
        chosen = counters.get(name, "")
        if chosen.startswith("PMC") and chosen[3:] not in _counters(event, processor.general_without_smt):
            return f"Its group puts {event.typed} on {chosen}, which cannot count it on {processor.name}."
    return ""


def _counters(event: Encoding, general: int) -> list[str]:
    allowed = (str(each) for each in range(general) if event.general is None or each in event.general)
    return [*allowed, *([] if event.fixed is None else [f"f{event.fixed}"])]


def _fit(wishes: Sequence[Iterable[str]]) -> bool:
    """Bipartite matching, by augmenting paths."""
    owners: dict[str, int] = {}

    def place(event: int, tried: set[str]) -> bool:
        for counter in wishes[event]:
            if counter not in tried:
                tried.add(counter)
                if counter not in owners or place(owners[counter], tried):
                    owners[counter] = event
                    return True
        return False

    return all(place(event, set()) for event in range(len(wishes)))
