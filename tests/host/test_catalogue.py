"""The processors' names, and how checks choose among them."""

import json

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.plan.checks import shipped_checks
from pmuvet.processors.catalogue import (
    facts_of,
    find_processor,
    load_processors,
    match_processor,
    microarchitecture,
    select,
)
from pmuvet.processors.chips import describe_processors, plain_name, read_index, read_rows
from pmuvet.processors.signature import Signature

INTEL, AMD = "GenuineIntel", "AuthenticAMD"


@pytest.mark.parametrize(
    ("signature", "chip", "name"),
    [
        ((INTEL, 6, 0xC5, 2, 0x40, 3), "Arrow Lake", "arrowlake"),
        ((INTEL, 6, 0xC5, 2, 0x20, 3), "Arrow Lake", "arrowlake-skymont"),
        ((INTEL, 6, 0xC5, 2, 0x20, 2), "Arrow Lake", "arrowlake-crestmont"),
        ((INTEL, 6, 0xBD, 1, 0x40, 3), "Lunar Lake", "lunarlake"),
        ((INTEL, 6, 0xBE, 0, 0x20, 1), "Gracemont", "e-core"),
        ((INTEL, 6, 0xB7, 1), "Raptor Lake", "alderlake"),
        ((INTEL, 6, 0xCC, 0, 0x20, 4), "Panther Lake", "darkmont"),
        ((INTEL, 6, 0xAD, 1), "Granite Rapids", "graniterapids"),
        ((INTEL, 6, 0x55, 4), "Skylake", "skylakex"),
        ((INTEL, 6, 0x55, 7), "Cascade Lake", "cascadelakex"),
        ((INTEL, 18, 0x01, 0, 0x40, 5), "Nova Lake", "novalake"),
        ((INTEL, 6, 0xFE, 0), "unknown", "architectural"),
        ((AMD, 0x19, 0x01, 1), "Zen 3", "milan"),
        ((AMD, 0x19, 0x61, 2), "Zen 4", "zen4"),
        ((AMD, 0x1A, 0x44, 0), "Zen 5", "zen5"),
        ((AMD, 0x1A, 0x50, 0), "Zen 6", "zen6"),
        ((AMD, 0x1B, 0x00, 0), "unknown", "amd64"),
        (("HygonGenuine", 0x18, 0x10, 0), "Hygon", "hygon"),
    ],
)
def test_cpuid_names_the_chip_and_the_core(signature, chip, name):
    assert (microarchitecture(Signature(*signature)), match_processor(Signature(*signature)).name) == (
        chip,
        name,
    )


def test_every_listed_model_gets_its_own_list():
    for table, listed in read_index().items():
        for entry in listed["models"]:
            cores = entry.get("steppings", [0])[0], entry.get("core", 0), entry.get("native", 0)
            for model in entry["models"]:
                signature = Signature(entry["vendor"], entry["family"], model, *cores)
                assert match_processor(signature).table == (table if listed["events"] else None), signature
                assert microarchitecture(signature) != "unknown"


def test_every_printed_name_is_taken():
    for each in load_processors():
        assert find_processor(each.name) is each
        for label in each.label, each.core_label, *(match.label for match in each.matches):
            assert find_processor(plain_name(label)), label
    assert [find_processor(name).name for name in ("raptorlake", "Zen 5", "skx")] == [
        "alderlake",
        "zen5",
        "skylakex",
    ]


@pytest.mark.parametrize(
    ("selector", "inside", "outside"),
    [
        (
            "sandybridge..skylake",
            {"jaketown", "haswell", "cascadelakex"},
            {"westmere", "icelake", "goldmont"},
        ),
        ("alderlake..", {"sapphirerapids", "novalake"}, {"tigerlake", "e-core", "architectural"}),
        ("..zen2", {"k10", "zen2"}, {"milan", "hygon"}),
        ("pdist", {"graniterapids", "darkmont"}, {"skylake", "zen5"}),
        ("skylake", {"skylakex", "cascadelakex"}, {"icelake"}),
        ("crestmont", {"sierraforest", "arrowlake-crestmont"}, {"arrowlake-skymont"}),
    ],
)
def test_selectors(selector, inside, outside):
    assert inside <= select(selector) and not outside & select(selector)


@pytest.mark.parametrize("selector", ["skylake..haswell", "haswell..zen2", "..", "z80..", "z80"])
def test_a_bad_selector_is_refused(selector):
    with pytest.raises(UsageError):
        select(selector)


@pytest.mark.parametrize(
    ("fact", "inside", "outside"),
    [
        (lambda facts: not facts.masks_lvt, "zen5 hygon zhaoxin", "skylake"),
        (lambda facts: "eq" in facts.select_fields, "lunarlake darkmont cannonlake", "arrowlake-crestmont"),
        (lambda facts: facts.period_bits == 31, "yonah westmereex", "sandybridge bonnell"),
        (lambda facts: facts.sound_pebs, "sandybridge jaketown", "ivybridge"),
    ],
    ids=["every", "onward", "through", "row"],
)
def test_a_fact_holds_where_its_table_says(fact, inside, outside):
    assert {name for name in f"{inside} {outside}".split() if fact(find_processor(name).facts)} == set(
        inside.split()
    )


def test_a_processor_of_a_later_version_has_its_drivers_facts():
    assert facts_of("zen9", "amd").exit_erratum == "vmrun-counts"


def test_zen_6_does_without_zen_5s_workaround():
    (check,) = (each for each in shipped_checks() if each.id == "SpecLockMap")
    cpus = check.file.strings("cpus")
    assert [find_processor(name).is_among(cpus) for name in ("zen5", "zen6")] == [True, False]


def test_a_new_list_is_a_processor_before_it_has_a_row():
    index = read_index()
    index["newlake"] = index["graniterapids"] | {"models": [{"vendor": INTEL, "family": 19, "models": [1]}]}
    described = {each["name"]: each for each in describe_processors(read_rows(), index)}
    assert (described["newlake"]["table"], described["newlake"]["family"]) == ("newlake", 19)
    assert list(described).index("newlake") < list(described).index("architectural")


def test_a_listed_check_has_its_range_spelt_out(pmuvet):
    (check,) = (row for row in json.loads(pmuvet("list", "errata", "--json").stdout) if row["id"] == "BJ122")
    assert check["processors"] == ["sandybridge..haswell"]
    assert {"sandybridge", "ivybridge", "haswell"} <= set(check["cpus"]) and "broadwell" not in check["cpus"]
