"""The events that a processor has names for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from pmuvet.events import libpfm
from pmuvet.events.encoder import encode_on
from pmuvet.events.model import Encoding, EventError, NoLibrary
from pmuvet.processors.aliases import alias_name, generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_lists import table_key

_RAW = re.compile(r"(r|0x|r0x)[0-9a-f]{2,16}(:\w+)?", re.IGNORECASE)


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
    """A pattern that is an event's whole name, or a raw code, stands for that event alone."""
    names = [event.name for event in processor.events_table.values()]
    if not processor.table:
        with suppress(NoLibrary):
            names += [each.typed for source, each in list_events(processor) if source == "libpfm4"]
    by_key = {table_key(name): name for name in names}
    whole = {each: name for each in patterns if (name := _whole(each.strip(), by_key, processor)) is not None}
    wanted = [each for each in patterns if each not in whole]
    chosen = [
        n
        for n in names or generic_events(processor)
        if not patterns or any(matches(n, each) for each in wanted)
    ]
    return list(dict.fromkeys([*filter(None, whole.values()), *chosen]))


def _whole(pattern: str, by_key: Mapping[str, str], processor: Processor) -> str | None:
    """Empty for a generic name that the processor lacks."""
    if alias_name(pattern):
        return pattern if pattern in generic_events(processor) else ""
    return by_key.get(table_key(pattern)) or (pattern if _RAW.fullmatch(pattern) else None)
