"""The `event` lines of a plan's scans."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from pmuvet.events.model import EventError
from pmuvet.plan.compiler import plan_line
from pmuvet.plan.resolve import resolve_event
from pmuvet.plan.scheduler import exists, format_counters
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.constraints import is_merged, is_top_down_share
from pmuvet.processors.event_lists import table_key
from pmuvet.processors.generic import Event, escr_of
from pmuvet.processors.meanings import has_mask_of_bits, listed_meanings

_SECOND_MSRS = 32
"""The bits of `uses` below this stand for NetBurst's ESCRs."""
_MOST_CPUS_IN_A_LINE = 60

Subjects = Mapping[str, Sequence[str]]
"""The rest of each event's line, by processor."""


def subjects(names: Iterable[str], processor: Processor, for_stick: Collection[int] = ()) -> list[str]:
    """The most constrained come first. `for_stick` are codes that the Linux runner is to leave out."""
    events = []
    for name in names:
        with suppress(EventError):
            events.append(resolve_event(name, processor, ["user"]))
    events.sort(key=lambda event: len(_counters(event, processor)))
    return [subject(event, processor, for_stick) for event in events]


def subject(event: Event, processor: Processor, for_stick: Collection[int] = (), **notes: object) -> str:
    counters = _counters(event, processor)
    uses = sum(1 << _SECOND_MSRS + int(step.split(":")[1], 16) % _SECOND_MSRS for step in event.steps)
    if processor.driver == "netburst":
        uses |= 1 << escr_of(event.code, 0)[1]
    is_share = event.fixed is not None and is_top_down_share(event.code)
    fields = {
        "event": hex(event.code),
        "counter": format_counters(counters) or "any",
        "needs": ",".join([*event.needs, *(["stick"] if event.code in for_stick else [])]),
        "steps": ",".join(event.steps),
        "uses": hex(uses) if uses else None,
        # A batch knows nothing of Merge, which under KVM costs the host a third counter.
        "alone": 1 if event.alone or is_merged(processor, event.code) or is_share else None,
        **processor.workarounds,
        **event.workarounds,
    }
    listed = processor.events_table.get(table_key(event.name)) or processor.events_table.get(
        table_key(event.decoded)
    )
    is_named = listed and listed.value == processor.layout.without_levels(event.code)
    meaning, claims = (
        listed_meanings(processor, listed.name, listed.value) if listed and is_named else (None, None)
    )
    meaning = meaning or (None if event.counts == "unknown" else event.counts)
    is_mask = listed and len(listed.values) == 1 and listed.fixed is None and not listed.msrs
    is_mask = is_mask and listed and has_mask_of_bits(listed.name, processor)
    notes = {
        "name": event.name,
        "quantity": meaning if processor.counts_without_pebs(event) else None,
        "claims": claims,
        "errata": ",".join(listed.errata) if listed else None,
        "mask": hex(listed.umasks[0]) if listed and is_mask and not listed.cmask else None,
        **notes,
    }
    # Both windows cost bytes on the wire, and tell something only where a count is expected.
    return plan_line("", fields | {"windows": 1 if notes["quantity"] else None}, notes)


def _counters(event: Event, processor: Processor) -> list[str]:
    counters = [*map(str, event.general), *([] if event.fixed is None else [f"f{event.fixed}"])]
    return [counter for counter in counters if exists(counter, processor)]


def event_lines(by_processor: Subjects) -> list[str]:
    """Processors share the lines that come out equal."""
    sharers: dict[str, list[str]] = defaultdict(list)
    for cpu, lines in by_processor.items():
        for line in lines:
            sharers[line].append(cpu)
    return [
        f"event cpus={','.join(cpus[at : at + _MOST_CPUS_IN_A_LINE])}{line}"
        for line, cpus in sharers.items()
        for at in range(0, len(cpus), _MOST_CPUS_IN_A_LINE)
    ]
