"""The census says "checked" only where a check can decide the erratum."""

import pytest

from pmuvet.plan.checks import shipped_checks
from pmuvet.plan.fitting import fit_shipped
from pmuvet.processors import census
from pmuvet.processors.catalogue import load_processors, select
from pmuvet.processors.census import published_errata

CHECKS = {check.id: check for check in shipped_checks() if check.kind == "erratum"}
CHECKED = [each for each in published_errata() if each.check]


def left_out(check, processors):
    """Those of the processors that get no trigger or no control."""
    fits = fit_shipped(check, load_processors(), processors)
    roles = {name: {group.trials.role for _, group in fit.groups} for name, fit in fits.items()}
    return {name for name in processors if not roles.get(name, set()) >= {"trigger", "control"}}


@pytest.mark.parametrize("erratum", CHECKED, ids=lambda each: each.id)
def test_a_check_runs_on_every_processor_that_has_its_erratum(erratum):
    check = CHECKS[erratum.check]
    assert left_out(check, erratum.processors) == set()
    assert set(erratum.aliases) <= {check.id, *check.aliases}


def test_a_processor_that_a_check_omits_is_noticed():
    assert left_out(CHECKS["BJ58"], {"ivybridge", "haswell"}) == {"haswell"}


def test_every_check_of_an_erratum_is_in_the_census():
    assert {each.check for each in CHECKED} == set(CHECKS)


def test_a_check_file_is_all_that_the_census_needs(tmp_path, monkeypatch):
    (tmp_path / "a.toml").write_text('id = "a"\nkind = "erratum"\naliases = ["HSD71"]\ncpus = "haswell"')
    (tmp_path / "b.toml").write_text('id = "b"\nkind = "erratum"\ncpus = "zen4..zen5"')
    monkeypatch.setattr(census, "CHECKS", tmp_path)
    rows = {each.id: each for each in published_errata.__wrapped__()}
    assert (rows["HSD71"].check, rows["HSD71"].why, "a" in rows) == ("a", None, False)
    assert (rows["b"].check, rows["b"].processors) == ("b", select("zen4..zen5"))
    assert (rows["BDM11"].check, rows["BDM11"].why) == (None, "No check has been written yet.")


def test_srf7_is_checked_on_every_atom_up_to_sierra_forest():
    assert not left_out(CHECKS["SRF7"], select("silvermont..sierraforest") | {"goldmontplus", "e-core"})


@pytest.mark.parametrize("name", ["1292", "irq-loop", "AAJ91"])
def test_a_trigger_that_no_source_states_is_marked_as_a_guess(name):
    assert CHECKS[name].guessed
