"""The makers' lists, through encode and decode."""

import random

import pytest

from pmuvet.events import decode, encode
from pmuvet.events.model import UnknownEvent
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import load_processors
from pmuvet.processors.registers import INTEL

LISTED = {each.table: each for each in reversed(load_processors()) if each.table}
DRIVERS_BITS = INTEL.driver_bits | INTEL.level_bits


@pytest.mark.parametrize("table", LISTED)
def test_every_current_name_has_the_makers_value_and_comes_back(table):
    cpu = LISTED[table].name
    for event in LISTED[table].makers_events.values():
        if event.deprecated:
            continue
        found = encode(cpu, event.name.lower())
        msr = event.alternatives[0][1]
        assert (found.value & ~DRIVERS_BITS, found.extra) == (
            event.value,
            {msr: event.msr_value} if msr else {},
        )
        assert event.fixed in (None, found.fixed), event.name
        name = decode(cpu, found.value)
        assert event.name in name.listed and not name.unnamed, event.name
        assert encode(cpu, name.shortest).value == found.value, event.name


@pytest.mark.parametrize(
    ("cpu", "text", "code", "extra"),
    [
        ("sapphirerapids", "uops_retired.ms", 0x4C2, {0x3F7: 8}),
        ("icelake", "mem_load_misc_retired.uc", 0x4D4, {}),
        ("icelake", "mem_load_misc_retired", 0x4D4, {}),
        ("haswell", "l2_rqsts:rfo_hit", 0xC224, {}),
        ("sandybridge", "branch_instructions_retired", 0xC4, {}),
    ],
)
def test_the_maker_wins_over_libpfm4_with_a_note(cpu, text, code, extra):
    found = encode(cpu, text)
    assert (found.value & ~DRIVERS_BITS, found.extra) == (code, extra)
    assert any(note.startswith("libpfm4 gives") for note in found.notes)
    assert encode(cpu, found.qualified).value == found.value


@pytest.mark.parametrize(
    ("cpu", "text", "code"),
    [
        ("sierraforest", "mem_load_uops_retired.l2_miss", 0x80D1),
        ("zen5", "ex_ret_instr", 0xC0),
        ("zen3", "op_cache_hit_miss.op_cache_hit", 0x20000038F),
        ("Arrow Lake", "br_inst_retired.cond", 0x100000011C4),
        ("pantherlake", "br_inst_retired.cond", 0x7C4),
        ("graniterapids", "inst_retired", 0xC0),
        ("arrowlake", "br_inst_retired:near_call:near_return", 0xAC4),
        ("arrowlake", "br_inst_retired:0x40", 0x40C4),
        ("nehalem", "branch_instructions_retired", 0xC4),
        ("architectural", "longest_lat_cache.miss", 0x412E),
        ("alderlake", "unhalted_core_cycles", 0x3C),
        # A unit mask that is also a modifier's letter.
        ("haswell", "l2_lines_in.e", 0x4F1),
        ("knightslanding", "offcore_response.streaming_stores.any_response", 0x2B7),
    ],
)
def test_names_without_a_note(cpu, text, code):
    found = encode(cpu, text)
    assert found.value & ~DRIVERS_BITS == code
    assert not any("libpfm4" in note and cpu != "nehalem" for note in found.notes)


@pytest.mark.parametrize(
    ("cpu", "text"),
    [
        ("alderlake", "exe.amx_busy"),
        ("e-core", "itlb.fills"),
        ("zen6", "ex_ret_cond"),
        ("architectural", "idq.ms_uops"),
    ],
)
def test_no_table_is_borrowed(cpu, text):
    with pytest.raises(UnknownEvent):
        encode(cpu, text)


@pytest.mark.parametrize("cpu", ["architectural", "amd64", "zen6", "hygon", "zhaoxin"])
def test_a_processor_without_a_list_says_so(cpu):
    assert "--event-table" in encode(cpu, "instructions").notes[0]
    assert not encode("zen5", "instructions").notes


def test_a_second_msr_tells_events_of_one_value_apart():
    event = encode("graniterapids", "ocr.demand_rfo.any_response")
    name = decode("graniterapids", event.value, event.extra[0x1A6])
    assert (name.shortest, name.notes) == ("OCR:DEMAND_RFO:ANY_RESPONSE", ())
    assert "second MSR" in decode("graniterapids", event.value).notes[0]
    assert decode("graniterapids", event.value, 0x7777).shortest == "r012a"


@pytest.mark.parametrize("processor", load_processors(), ids=lambda each: each.name)
def test_a_generic_name_is_an_alias(processor):
    for name, event in generic_events(processor).items():
        found = encode(processor.name, name)
        assert found.plan_value == event.encode(processor.driver, ["user"]), name
        assert bool(found.extra) == (event.second is not None), name
        again = encode(processor.name, found.qualified)
        assert (again.value, again.extra) == (found.value, found.extra), name


@pytest.mark.parametrize("cpu", ["skylake", "arrowlake", "darkmont", "zen5", "nehalem"])
def test_no_bit_is_dropped_or_invented(cpu):
    chance = random.Random(2)
    named = [
        event.value
        for event in next(each for each in load_processors() if each.name == cpu).makers_events.values()
    ]
    for _ in range(300):
        value = chance.choice(named) ^ 1 << 16 ^ 1 << chance.randrange(48) ^ 1 << chance.randrange(48)
        name = decode(cpu, value)
        again = encode(cpu, name.shortest).plan_value | name.unnamed
        assert again & ~INTEL.driver_bits == value & ~INTEL.driver_bits, (hex(value), name)
