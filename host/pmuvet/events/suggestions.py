"""The errors for an event or a unit mask that a processor lacks."""

from collections.abc import Iterable, Sequence

from pmuvet.base.mistakes import did_you_mean, nearest
from pmuvet.events.model import EventError, UnknownEvent
from pmuvet.processors.catalogue import Processor

_MOST_CHOICES = 24


def unknown_event(cpu: Processor, name: str, names: Iterable[str], notes: Sequence[str]) -> UnknownEvent:
    near = nearest(name, names)
    hint = did_you_mean(near) if near else f"see `pmuvet list events --cpu {cpu.name}`"
    error = UnknownEvent("; ".join([f"{cpu.name} has no event {name!r}", *notes, hint]))
    error.likeness = max(near.values(), default=0)
    return error


def unknown_mask(
    cpu: Processor, event: str, word: str, masks: Sequence[str], notes: Sequence[str] = ()
) -> UnknownEvent:
    near = nearest(word, masks)
    hint = did_you_mean(near) if near else _choices(cpu, event, masks) if masks else "it has none"
    error = UnknownEvent("; ".join([f"{event} has no unit mask {word!r} on {cpu.name}", *notes, hint]))
    error.likeness = 1 + max(near.values(), default=0)
    return error


def missing_mask(cpu: Processor, event: str, masks: Sequence[str]) -> EventError:
    return EventError(f"{event} needs a unit mask on {cpu.name}; {_choices(cpu, event, masks)}")


def _choices(cpu: Processor, event: str, masks: Sequence[str]) -> str:
    more = f", and more in `pmuvet list events --cpu {cpu.name} {event}`" if masks[_MOST_CHOICES:] else ""
    return f"choose from: {', '.join(masks[:_MOST_CHOICES])}{more}"
