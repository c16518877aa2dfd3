"""Every event and unit mask of every table, through encode, decode and encode."""

import random

import pytest

from pmuvet.events import decode, encode
from pmuvet.events.cpus import find_cpu
from pmuvet.events.libpfm._binding import core_pmus
from pmuvet.events.libpfm._tables import events_of, real_event
from pmuvet.events.model import UnknownEvent

# libpfm4 4.13 lists this event without any unit mask that it could be encoded with.
UNUSABLE = {("snb", "MEM_LOAD_UOPS_LLC_MISS_RETIRED")}
TABLES = list(core_pmus())


def strings(pmu):
    cpu = find_cpu(pmu)
    for entry in events_of(cpu).values():
        masks = entry.masks or ({} if ":" in (entry.equivalent or "") else real_event(cpu, entry).masks)
        yield from [f"{entry.name}:{mask}" for mask in masks] or [entry.name]


def test_the_tables_are_there():
    assert {"netburst", "netburst_p", "core", "spr", "amd64_k7", "amd64_fam19h_zen4"} <= set(TABLES)


@pytest.mark.parametrize("pmu", TABLES)
def test_every_name_comes_back(pmu):
    texts = list(strings(pmu))
    assert texts
    for number, text in enumerate(texts):
        if (pmu, text) in UNUSABLE:
            with pytest.raises(UnknownEvent):
                encode(pmu, text)
            continue
        first = encode(pmu, text, ("u", "k", "uk")[number % 3])
        name = decode(pmu, first.value)
        assert encode(pmu, name.shortest).value == first.value, (text, name)
        assert encode(pmu, name.qualified).value == first.value, (text, name)
        again = encode(pmu, first.qualified)
        assert (again.value, again.extra) == (first.value, first.extra), text
        assert decode(pmu, first.plan_value).shortest == name.shortest, text
        if first.fields.get("event_mask") != 0 and not first.extra:
            assert name.unnamed == 0, (text, name)
        if pmu.startswith("netburst"):
            assert first.general, text


@pytest.mark.parametrize("cpu", ["core2", "skylake", "sapphirerapids", "zen2", "prescott"])
def test_no_bit_is_dropped_or_invented(cpu):
    layout, chance = find_cpu(cpu).layout, random.Random(1)
    named = [encode(cpu, text).value for text in strings(cpu)]
    for _ in range(400):
        value = chance.choice(named) ^ 1 << chance.randrange(64) ^ 1 << chance.randrange(64)
        name = decode(cpu, value)
        again = encode(cpu, name.shortest).plan_value | name.unnamed
        ignored = layout.driver_bits | sum(layout.bits(*fields[1:]) for fields in layout.levels.values())
        assert again & ~ignored == value & ~ignored, (hex(value), name)
