import pytest
from host.synthetic import EXACT, Log, erratum, findings, verdicts

from pmuvet.judge.statistics import fisher_greater


@pytest.mark.parametrize(
    ("tries", "verdict", "status"),
    [
        ({}, "reproduced", 0),
        ({"trigger": "0*30"}, "not_reproduced", 0),
        ({"trigger": "0*29,1"}, "not_reproduced", 0),
        ({"trigger": "0*28,1*2"}, "not_reproduced", 0),
        ({"trigger": "0*27,1*3"}, "inconclusive", 3),
        ({"trigger": "0*490,1*10", "control": "0*500"}, "reproduced", 0),
        ({"control": "0*29,1"}, "reproduced", 0),
        ({"control": "1*30"}, "contradicted", 1),
        ({"workaround": "0*27,0/1*3"}, "contradicted", 1),
        ({"trigger": "0*30", "control": "1*30"}, "not_reproduced", 1),
        ({"trigger": "0/1*30"}, "not_reproduced", 1),
        ({"trigger": "0/1*30", "predicts": "any"}, "reproduced", 0),
        ({"trigger": "1*20,0/1*10"}, "reproduced", 1),
    ],
)
def test_verdict(tries, verdict, status):
    run = erratum(Log(), **tries).judged()
    assert (verdicts(run), run["status"]) == ({"E1": verdict}, status)
    assert bool(run["findings"]) == (status == 1)


def test_the_report_states_the_test_and_the_tries():
    (reproduced,) = erratum(Log()).judged()["checks"]
    (clean,) = erratum(Log(), trigger="0*30").judged()["checks"]
    assert "p < 0.01" in reproduced["reason"]
    assert "workaround holds in 30 tries" in reproduced["reason"]
    assert reproduced["test"]["p"] < 1e-15
    assert "0 of 30" in clean["reason"]


@pytest.mark.parametrize("role", ["trigger", "control", "workaround"])
def test_a_role_without_a_valid_try_is_inconclusive(role):
    assert verdicts(erratum(Log(), **{role: ""}).judged()) == {"E1": "inconclusive"}


@pytest.mark.parametrize("control", ["0*30", "0/9*30"])
@pytest.mark.parametrize(("dead", "decided"), [(1, False), (2, True)])
def test_a_dead_counter_disturbs_only_the_errata_that_use_it(control, dead, decided):
    log = Log().check("exact").group().count(*EXACT).trial("0/0*3", f"counter={dead} exp=10000")
    run = erratum(log, trigger="0/9*30", control=control, predicts="any").judged()
    assert (verdicts(run)["E1"] != "inconclusive") == decided
    assert findings(run)[0] == ("dead-counter", dead)


def test_fisher_agrees_with_the_tea_tasting_table():
    assert fisher_greater(4, 4, 0, 4) == pytest.approx(1 / 70)
    assert fisher_greater(3, 4, 1, 4) == pytest.approx(17 / 70)
    assert fisher_greater(0, 4, 4, 4) == pytest.approx(1)


@pytest.mark.parametrize(("hypervisor", "verdict"), [("KVMKVMKVM", "not_applicable"), ("", "inconclusive")])
def test_a_guest_cannot_try_a_workaround_whose_bit_is_dropped(hypervisor, verdict):
    log = Log(hypervisor=hypervisor).check("E1", "erratum", notes="predicts=more")
    log.group("measure=pebs counter=1 period=64", "trigger").trial("1*30", "exp=100")
    log.group("measure=pebs counter=1 period=64", "control").trial("0*30", "exp=100")
    log.group("measure=pebs counter=2 period=64", "workaround").add("trial g=3 invalid=readback*30")
    assert log.judged()["checks"][0]["verdict"] == verdict


@pytest.mark.parametrize(("trigger", "verdict"), [("3/5/9*30", "reproduced"), ("0*30", "not_reproduced")])
def test_a_script_that_fails_is_the_prediction_whatever_the_direction(trigger, verdict):
    log = Log().check("E1", "erratum", notes="predicts=fewer")
    for role, tries in ("trigger", trigger), ("control", "0*30"):
        log.group("measure=script", role).trial(tries)
    assert verdicts(log.judged()) == {"E1": verdict}
