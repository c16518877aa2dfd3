"""All that pmuvet asks of libpfm4. No code outside this package imports the modules in it.

The library is loaded at the first need, and a function raises `NoLibrary` if it is missing.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pmuvet.events.libpfm._binding import Entry, Refused, core_pmus
from pmuvet.events.libpfm._reverse import name_value
from pmuvet.events.libpfm._tables import (
    ARCHITECTURAL,
    UNSET_THRESHOLDS,
    events_of,
    look_up,
    names_in,
    real_event,
    try_look_up,
)
from pmuvet.events.model import Decoding, EventError, NoLibrary, Resolved, UnknownEvent
from pmuvet.events.modifiers import (
    LEVELS,
    NUMERIC_MASK,
    is_modifier,
    not_wired,
    numeric_mask,
    plain_modifiers,
    ranges_with_second_register,
    read_modifiers,
    spread_levels,
)
from pmuvet.events.raw import raw_name
from pmuvet.events.suggestions import missing_mask, unknown_mask
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.generic import GENERAL_COUNTERS
from pmuvet.processors.registers import INTEL

_RAW_ZERO = "r0000"
_AMD_COUNTERS = 6


def processor_of_table(name: str) -> Processor | None:
    """For a chip that only libpfm4 knows."""
    with suppress(NoLibrary):
        if name in core_pmus():
            driver = (
                "netburst" if name.startswith("netburst") else "amd" if name.startswith("amd64") else "intel"
            )
            return Processor(
                name, name, driver, _AMD_COUNTERS, len(GENERAL_COUNTERS), pmu=name, only_libpfm=True
            )
    return None


def is_table_of(cpu: Processor, pmu: str) -> bool:
    return pmu == cpu.pmu or (pmu == ARCHITECTURAL and cpu.layout is INTEL)


def event_names(cpu: Processor) -> list[str]:
    return [entry.name for entry in events_of(cpu).values()]


def unit_masks(cpu: Processor, event: str) -> list[str]:
    entry = events_of(cpu).get(event.upper())
    return [mask.name for mask in real_event(cpu, entry).masks.values()] if entry else []


def event_strings(cpu: Processor) -> Iterator[str]:
    """Each event with each of its unit masks."""
    for entry in events_of(cpu).values():
        yield from [f"{entry.name}:{mask.name}" for mask in entry.masks.values()] or [entry.name]


def is_precise(cpu: Processor, qualified: str | None) -> bool:
    """Whether it can do PEBS. An event that the table lacks is taken to."""
    if qualified is None:
        return True
    event, *names = (name.upper() for name in names_in(qualified))
    try:
        entry = events_of(cpu)[event]
    except (KeyError, NoLibrary):
        return True
    masks = [entry.masks[name] for name in names if name in entry.masks]
    return all(mask.precise for mask in masks) if masks else entry.precise or bool(names)


def decode(cpu: Processor, value: int) -> Decoding:
    """The shortest string, or a raw form if the table has none or the library is missing."""
    try:
        return name_value(cpu, value)
    except NoLibrary as error:
        return raw_name(cpu, value, () if cpu.events_table else (str(error),))


def sole_name(cpu: Processor, name: Decoding) -> str | None:
    """The qualified name, if it says all that the value does and no more."""
    found = None if name.unnamed or name.shortest.startswith(_RAW_ZERO) else try_look_up(cpu, name.qualified)
    return name.qualified if found and found.second is None else None


def encode(cpu: Processor, words: list[str], perf_form: bool, plm: str, strict: bool) -> Resolved | None:
    """None if the table has no such event, or the string needs `eq`, which libpfm4 lacks."""
    name, *rest = words
    if "eq" in cpu.facts.select_fields and any(word.lower() in ("eq", "eq1", "eq=1") for word in rest):
        return None
    if not (entry := events_of(cpu).get(name.upper())):
        return None
    real = real_event(cpu, entry)
    idle = [*UNSET_THRESHOLDS, *(f"{each}=0" for each in cpu.layout.modifiers if each not in real.modifiers)]
    masks, settings = [], []
    for word in rest:
        if word.upper() in real.masks:
            masks.append(real.masks[word.upper()].name)
        elif NUMERIC_MASK.fullmatch(word):
            masks.append(hex(numeric_mask(cpu.layout, word)))
        elif not is_modifier(word) and word.lower() not in ranges_with_second_register(cpu.layout):
            raise unknown_mask(cpu, entry.name, word, unit_masks(cpu, name))
        elif word not in idle:
            settings.append(word)
    modifiers, notes = plain_modifiers(cpu.layout, settings, perf_form)
    found = _encode(cpu, entry, masks, modifiers, plm, strict)
    return replace(found, notes=found.notes + notes)


def _encode(
    cpu: Processor, entry: Entry, masks: list[str], words: list[str], plm: str, strict: bool
) -> Resolved:
    real, known = real_event(cpu, entry), ranges_with_second_register(cpu.layout)
    allowed = {key: span for key, span in known.items() if key in real.modifiers or key in LEVELS}
    modifiers = read_modifiers(spread_levels(words), allowed, f"{entry.name} on {cpu.name}")
    stem = ":".join([entry.name, *dict.fromkeys(masks)])
    if not masks and real.masks and not try_look_up(cpu, stem):
        raise missing_mask(cpu, entry.name, unit_masks(cpu, entry.name))
    try:
        plain = look_up(cpu, stem)
    except Refused as refusal:
        if not masks:
            raise UnknownEvent(f"libpfm4 lists {stem} for {cpu.name} but cannot encode it") from None
        raise EventError(f"libpfm4 refuses the unit masks of {stem} on {cpu.name}: {refusal}") from None
    return _with_modifiers(cpu, stem, not_wired(cpu.layout, stem, plain.value, modifiers, strict), plm)


def _with_modifiers(cpu: Processor, stem: str, modifiers: dict[str, int], plm: str) -> Resolved:
    text = ":".join([stem, *(f"{name}={value}" for name, value in modifiers.items())])
    try:
        found = look_up(cpu, text, plm)
    except Refused as refusal:
        if modifiers.get("e") and not modifiers.get("c"):
            raise EventError(f"{text}: on {cpu.name}, e needs c in the range 1..255") from None
        raise EventError(f"libpfm4 refuses {text} on {cpu.name}: {refusal}") from None
    for name, value in modifiers.items():
        if name in cpu.layout.modifiers and cpu.layout.get(found.value, cpu.layout.modifiers[name]) != value:
            raise EventError(f"{name} is hard-wired in {stem} and cannot be changed to {value}")
    return found
