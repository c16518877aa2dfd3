"""Says what is wrong with a name that no table has."""

from pmuvet.events.cpus import EventSource
from pmuvet.events.model import EventError, NoLibrary, UnknownEvent
from pmuvet.events.modifiers import is_modifier
from pmuvet.events.named import nearest, real_event
from pmuvet.events.tables import events_of
from pmuvet.processors.aliases import alias_names

_MOST_CHOICES = 24


def unknown_name(cpu: EventSource, words: list[str], refusal: EventError | None) -> EventError:
    """`refusal` is libpfm4's, if it was asked."""
    name, *rest = words
    theirs = {} if isinstance(refusal, NoLibrary) else events_of(cpu)
    notes = [str(refusal)] if isinstance(refusal, NoLibrary) else cpu.notes
    key = name.upper()
    if key not in cpu.table.families and key not in theirs:
        generic = alias_names() if cpu.processor else []
        choices = nearest(name, [*generic, *cpu.table.families, *(entry.name for entry in theirs.values())])
        hint = f"nearest: {choices}" if choices else "use a raw form such as r00c0"
        return UnknownEvent("; ".join([f"{cpu.name} has no event {name!r}", hint, *notes]))
    masks = [*cpu.table.families.get(key, []), *(real_event(cpu, theirs[key]).masks if key in theirs else ())]
    strays = [word for word in rest if not is_modifier(word) and word.upper() not in masks]
    if not strays and refusal:
        return refusal
    if not strays:
        more = [f"and more in `pmuvet list events --cpu {cpu.name} {key}`"] * (len(masks) > _MOST_CHOICES)
        choices = ", ".join([*masks[:_MOST_CHOICES], *more])
        return EventError(f"{key} needs a unit mask on {cpu.name}; choose from: {choices}")
    hint = f"nearest: {nearest('.'.join(strays), masks)}" if masks else "it has none"
    return UnknownEvent(
        "; ".join([f"{key} has no unit mask {'.'.join(strays)!r} on {cpu.name}", hint, *notes])
    )
