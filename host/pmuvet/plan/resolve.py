"""What the name of an event in a file means on one processor."""

import functools
import re
from collections.abc import Collection
from dataclasses import replace

from pmuvet.events.decoder import decode_on
from pmuvet.events.encoder import encode_on
from pmuvet.events.model import Encoding, UnknownEvent
from pmuvet.events.modifiers import level_words
from pmuvet.events.syntax import RAW, parse
from pmuvet.processors.aliases import alias_name, generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.generic import GENERAL_COUNTERS, Event, is_netburst_code, levels_in
from pmuvet.processors.registers import INTEL

_PLAN_VALUE = re.compile(r"0x([0-9a-f]{1,16})", re.IGNORECASE)
_encode = functools.cache(encode_on)


def resolve_event(
    name: str, processor: Processor, levels: Collection[str], uses_pebs: bool = False, use_libpfm: bool = True
) -> Event:
    """The result's code has its privilege levels. Raises `events.EventError`."""
    plm = "u" * ("user" in levels) + "k" * ("kernel" in levels)
    head = parse(name).words[0]
    # To name a value with libpfm4 is slow.
    is_listed_code = processor.table and (not head or RAW.fullmatch(head))
    cpu = (
        replace(processor, pmu=None) if is_listed_code or not (use_libpfm or alias_name(head)) else processor
    )
    encoding = _encode(cpu, name, plm)
    if uses_pebs and encoding.sampled_as:
        counted = levels_in(encoding.plan_value, processor.driver)
        return replace(resolve_event(encoding.sampled_as, processor, counted), name=name, precise=True)
    raw = _PLAN_VALUE.fullmatch(name)
    code = Event(name, int(name, 16)).encode(processor.driver, levels) if raw else encoding.plan_value
    if is_netburst_code(code) != (processor.driver == "netburst"):
        raise UnknownEvent(f"{name!r} is not in the register layout of {processor.name}")
    alias = generic_events(processor)[encoding.alias] if encoding.alias else None
    optional = [field for field in ("umask2", "eq") if cpu.layout is INTEL and INTEL.get(code, field)]
    return Event(
        name=alias.name if alias and alias.name == name.lower() else name,
        code=code,
        general=list(GENERAL_COUNTERS if encoding.general is None else encoding.general),
        fixed=encoding.fixed,
        counts=encoding.counts or "unknown",
        needs=[*(alias.needs if alias else ()), *optional],
        workarounds=_workarounds(code, encoding.fixed, processor),
        precise=encoding.precise,
        alone=encoding.alone,
        decoded=_decoded(cpu, encoding, code if raw else encoding.value),
        steps=[f"write:{msr:#x}:{value:#x}" for msr, value in encoding.extra.items()],
        pebs_counters=encoding.pebs_counters,
    )


def _decoded(cpu: Processor, encoding: Encoding, value: int) -> str:
    if encoding.name or encoding.alias or (encoding.extra and encoding.qualified.startswith("r0")):
        code = cpu.layout.without_levels(value)
        raw = ":".join([f"r{code:04x}", *(f"config1={second:#x}" for second in encoding.extra.values())])
        return ":".join([encoding.name or raw, *level_words(cpu.layout, value)])
    decoding = decode_on(cpu, value)
    # The register alone does not tell apart the events that differ in a second one.
    return encoding.qualified if encoding.extra or decoding.listed else str(decoding)


def _workarounds(code: int, fixed: int | None, processor: Processor) -> dict[str, object]:
    """Those of the generic twin. Its needs do not carry over: the user may be after that erratum."""
    levels = levels_in(code, processor.driver)
    names = (name for name, row in processor.facts.events.items() if "workarounds" in row)
    for generic in filter(None, map(generic_events(processor).get, names)):
        if generic.encode(processor.driver, levels) == code or (fixed is not None and fixed == generic.fixed):
            return dict(generic.workarounds)
    return {}
