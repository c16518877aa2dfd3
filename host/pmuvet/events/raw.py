"""perf's raw forms: `r01c0:k` and `cpu/event=0xc0,umask=0x01/k`. They need no table."""

from pmuvet.events.model import Decoding, EventError
from pmuvet.events.modifiers import LEVELS, level_words, qualify, ranges, read_modifiers, spread_levels
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.netburst import MODES
from pmuvet.processors.registers import (
    AMD,
    AMD_EVENT_LOW_BITS,
    ESCR_SHIFT,
    INTEL,
    NETBURST,
    REGISTER_BITS,
    SIBLING_LEVELS,
    Field,
    Layout,
)

_COMMON_TERMS = {"event": "event_sel", "umask": "umask", "edge": "edge", "inv": "inv", "cmask": "cnt_mask"}
_TERM_FIELDS = {
    INTEL: _COMMON_TERMS | {name: name for name in ("pc", "any", "in_tx", "in_tx_cp", "eq", "umask2")},
    AMD: _COMMON_TERMS,
    NETBURST: {"event": "event_select", "umask": "event_mask", "escr_select": "escr_select"},
}
_BYTE = 8
_CONFIG = Field(0, REGISTER_BITS)
_NETBURST_REGISTERS = {"escr": Field(ESCR_SHIFT, ESCR_SHIFT), "cccr": Field(0, ESCR_SHIFT)}


def encode_raw(layout: Layout, value: int, words: list[str], plm: str) -> int:
    """Adds the modifiers, the default levels and the enable bits to a register's value."""
    modifiers = read_modifiers(spread_levels(words), ranges(layout), "a raw event")
    if not value & layout.level_bits and not modifiers.keys() & LEVELS:
        modifiers |= dict.fromkeys(plm, 1)
    for name, setting in modifiers.items():
        for field in layout.levels[name] if name in LEVELS else [layout.modifiers[name]]:
            value = layout.put(value, field, setting)
        if layout is NETBURST and name not in LEVELS and setting:
            value = layout.put(value, "compare", 1)
    return value | sum(layout.bits(name) for name in layout.running if not layout.get(value, name))


def read_terms(layout: Layout, words: list[str]) -> int:
    fields = {term: layout.fields[name] for term, name in _TERM_FIELDS[layout].items()} | {"config": _CONFIG}
    if layout is NETBURST:
        fields |= _NETBURST_REGISTERS
    allowed = {term: range(field.most + 1) for term, field in fields.items()}
    if layout is AMD:
        allowed["event"] = range(1 << AMD_EVENT_LOW_BITS + AMD.fields["event_sel_high"].width)
    if layout is INTEL:
        allowed["umask"] = range(1 << 2 * _BYTE)
    terms = read_modifiers(words, allowed, "cpu/.../")
    if not terms.keys() & {"event", "config", "escr"}:
        raise EventError(f"cpu/{','.join(words)}/ names no event; add event=CODE")
    value = terms.pop("config", 0)
    if layout is AMD and "event" in terms:
        value = AMD.put(value, "event_sel_high", terms["event"] >> AMD_EVENT_LOW_BITS)
    if layout is INTEL and "umask" in terms:
        value = INTEL.put(value, "umask2", terms["umask"] >> _BYTE)
    for term, setting in sorted(terms.items(), key=lambda item: -fields[item[0]].width):
        field = fields[term]
        value = value & ~(field.most << field.shift) | (setting & field.most) << field.shift
    return value


def raw_name(cpu: Processor, value: int, notes: tuple[str, ...] = ()) -> Decoding:
    layout = cpu.layout
    code = cpu.layout.without_levels(value)
    qualified = qualify(layout, f"r{code:04x}", value)
    return decoding_of(
        cpu, value, ":".join([f"r{code:04x}", *level_words(layout, value)]), qualified, code, notes
    )


def decoding_of(
    cpu: Processor, value: int, shortest: str, qualified: str, unnamed: int, notes: tuple[str, ...]
) -> Decoding:
    fields = cpu.layout.split(value)
    if cpu.layout is NETBURST:
        if any(fields[own] != fields[sibling] for own, sibling in NETBURST.levels.values()):
            unnamed |= value & SIBLING_LEVELS
        mode = MODES[fields["active_thread"]]
        if mode != "any" and (mode != "none" or fields["enable"]):
            unnamed |= value & NETBURST.bits("active_thread")
            notes += (f"the active-thread mode is {mode}, which an event string cannot say",)
    return Decoding(shortest, qualified, fields, unnamed, cpu.event_notes + notes)
