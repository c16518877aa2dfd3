"""From a register's value to the names that the maker's list has for it."""

from collections.abc import Iterator

from pmuvet.processors.event_lists import EventTable, ListedEvent
from pmuvet.processors.registers import Layout


def listed_name(
    table: EventTable, layout: Layout, value: int, second: int | None, chosen: ListedEvent | None = None
) -> str | None:
    """A string, without levels, that encodes to the value and to that of any second MSR."""
    if "event_sel" not in layout.fields or value & ~layout.event_bits & ~layout.bits(
        *layout.modifiers.values()
    ):
        return None
    candidates = [chosen] if chosen else same_unit_mask(table, layout, value)
    fitting = (each for each in candidates if bool(each.msrs) == (second is not None))
    name = _best_name(list(fitting), layout, value, second)
    return name if name or second is not None else _combined_name(table, layout, value)


def any_listed_name(table: EventTable, layout: Layout, value: int) -> str | None:
    """As `listed_name`, where the value of the second MSR is not known."""
    candidates = same_unit_mask(table, layout, value)
    plain = _best_name([each for each in candidates if not each.msrs], layout, value, None)
    return plain or _best_name(candidates, layout, value, None) or _combined_name(table, layout, value)


def same_unit_mask(table: EventTable, layout: Layout, value: int) -> list[ListedEvent]:
    """The listed events that differ from the value in their filters at most."""
    by_value = table.with_code(layout.code(value))
    return [
        each for own, events in by_value.items() if not (own ^ value) & layout.event_bits for each in events
    ]


def _best_name(events: list[ListedEvent], layout: Layout, value: int, second: int | None) -> str | None:
    def names() -> Iterator[tuple[tuple[bool, int, int], str]]:
        for event in events:
            words = _modifiers(layout, event.value, value) if second in (None, event.msr_value) else None
            if words is not None:
                yield (event.deprecated, len(words), len(event.name)), ":".join([event.spelling, *words])

    return min(names(), key=lambda pair: pair[0], default=(None, None))[1]


def _modifiers(layout: Layout, base: int, value: int) -> list[str] | None:
    """Those that turn one into the other. None if the base has a setting that the value lacks."""
    if (base ^ value) & layout.event_bits:
        return None
    words = []
    for modifier, field in layout.modifiers.items():
        has, wants = layout.get(base, field), layout.get(value, field)
        if has not in (0, wants):
            return None
        words += [f"{modifier}={wants}"] if has != wants else []
    return words


def _combined_name(table: EventTable, layout: Layout, value: int) -> str | None:
    """Several unit masks of one event, the widest first."""
    wanted = value & layout.event_bits
    families: dict[str, list[ListedEvent]] = {}
    for own, events in table.with_code(layout.code(value)).items():
        for event in events:
            if not own & ~wanted and event.name.count(".") == 1 and event.fixed is None and not event.msrs:
                families.setdefault(event.name.partition(".")[0], []).append(event)
    for family, events in families.items():
        covered, masks = 0, []
        for event in sorted(events, key=lambda each: (each.deprecated, -each.value.bit_count())):
            if event.value & ~covered:
                covered |= event.value
                masks.append(event.name.partition(".")[2])
        if masks and (words := _modifiers(layout, covered, value)) is not None:
            return ":".join([family, *masks, *words])
    return None
