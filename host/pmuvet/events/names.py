"""The events that a processor has names for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from pmuvet.events import libpfm
from pmuvet.events.encoder import encode_on
from pmuvet.events.model import Encoding, EventError, NoLibrary
from pmuvet.processors.aliases import alias_name, generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_lists import table_key


def matches(name: str, pattern: str) -> bool:
    """A pattern without wildcards matches any part of a name. Case and separators do not matter."""
    key, wanted = table_key(name), table_key(pattern.strip())
    return fnmatchcase(key, wanted) if set(wanted) & set("*?[") else wanted in key


def list_events(cpu: Processor, pattern: str = "") -> Iterator[tuple[str, Encoding]]:
    """Each with its source. libpfm4's come only for want of the maker's list."""
    for source, name in _names(cpu):
        if matches(name, pattern):
            try:
                yield source, encode_on(cpu, name, "u")
            except EventError:
                continue  # libpfm4 lists unit masks that are of use only beside others.


def _names(cpu: Processor) -> Iterator[tuple[str, str]]:
    yield from (("generic", name) for name in generic_events(cpu))
    for key, event in cpu.events_table.items():
        yield "maker" if cpu.makers_events.get(key) == event else "user", event.name
    if not cpu.table:
        yield from (("libpfm4", name) for name in libpfm.event_strings(cpu))


def matching_names(processor: Processor, patterns: Sequence[str]) -> list[str]:
    """A pattern that is a generic name stands for that event alone."""
    names = [event.name for event in processor.events_table.values()]
    if not processor.table:
        with suppress(NoLibrary):
            names += [each.typed for source, each in list_events(processor) if source == "libpfm4"]
    generic = [name for name in patterns if alias_name(name)]
    wanted = [each for each in patterns if each not in generic]
    chosen = [
        n
        for n in names or generic_events(processor)
        if not patterns or any(matches(n, each) for each in wanted)
    ]
    return list(dict.fromkeys([*(name for name in generic if name in generic_events(processor)), *chosen]))
