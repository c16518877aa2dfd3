"""`pmuvet list` with a pattern or a processor."""

import json


def listed(pmuvet, *arguments):
    return {row["id"] for row in json.loads(pmuvet("list", *arguments, "--json").stdout)}


def test_the_errata_of_one_processor(pmuvet):
    errata = listed(pmuvet, "errata", "--cpu=zen4")
    assert "SpecLockMap" in errata and "BDM55" not in errata


def test_a_pattern_takes_names_and_aliases(pmuvet):
    assert listed(pmuvet, "checks", "bdd53") == {"BDM55"}
    assert all(name.startswith("pebs-") for name in listed(pmuvet, "checks", "pebs-*"))
    assert pmuvet("list", "checks", "nothing").status == 2
