import pytest
from host.synthetic import EXACT, Log, findings, verdicts

from pmuvet.processors.netburst import MODES


def exact_count(**options):
    return Log(**options).check("exact").group(notes="judge=intercept")


@pytest.mark.parametrize("intercept", [-16, 0, 1, 2, 7, 16])
def test_a_cost_on_which_the_counters_agree_is_no_deviation(intercept):
    tries = [(10000, intercept)] * 3
    run = exact_count().count(*tries).count(*tries, counter="f0").judged()
    trial = run["trials"][0]
    assert (verdicts(run), run["status"]) == ({"exact": "holds"}, 0)
    assert (trial["expected"], trial["observed"], trial["intercept"]) == (10000, 10000, intercept)


@pytest.mark.parametrize(("try_", "kind"), [((10000, 17), "overcount"), ((10000, -17), "unexplained")])
def test_any_other_intercept_violates(try_, kind):
    run = exact_count().count(try_, try_).judged()
    assert (verdicts(run), run["status"]) == ({"exact": "violated"}, 1)
    assert run["findings"][0]["kind"] == kind


def test_a_slope_off_by_one_violates_whatever_the_firmware_says():
    run = exact_count().count((10001, 1), (10001, 1)).judged()
    assert verdicts(run) == {"exact": "violated"}
    assert run["trials"][0]["deviation"] == 1
    assert findings(run) == [("unexplained", None)]


def test_the_intercept_is_judged_unasked():
    run = Log().check("exact").group().count(*[(10000, 5001)] * 3).judged()
    assert (findings(run), run["trials"][0]["intercept"]) == ([("overcount", 5000)], 5001)


@pytest.mark.parametrize(("driver", "found"), [("amd", [("overcount", 3)]), ("netburst", [])])
def test_counters_must_agree_except_on_netburst(driver, found):
    log = exact_count(driver=driver).count(*EXACT).count(*EXACT, counter=2)
    run = log.count(*[(10000, 4)] * 3, counter=3).judged()
    assert findings(run) == found
    assert [trial["state"] for trial in run["trials"][:2]] == ["clean", "clean"]


def test_each_event_and_ring_has_its_own_cost():
    log = exact_count().count(*EXACT).group("ring=3").count(*[(10000, 5)] * 3)
    assert verdicts(log.group("event=0xc4").count(*[(10000, -2)] * 3).judged()) == {"exact": "holds"}


@pytest.mark.parametrize(
    ("driver", "tries", "verdict"),
    [
        ("netburst", [(10002, 1), (9999, 4), (10001, 0)], "holds"),
        ("intel", [(10002, 1), (9999, 4), (10001, 0)], "violated"),
        ("netburst", [(10005, 1)] * 3, "violated"),
        ("netburst", [(10004, 1), (10005, 0), (10006, 1)] * 4, "violated"),
        ("netburst", [(10000, 17)] * 3, "violated"),
    ],
)
def test_netburst_may_vary_a_little_if_that_does_not_grow(driver, tries, verdict):
    assert verdicts(exact_count(driver=driver).count(*tries).judged()) == {"exact": verdict}


@pytest.mark.parametrize("cost", [0, 1, 2])
def test_an_overcount_is_sized_against_the_fixed_counter(cost):
    log = exact_count().count(*[(10000, cost)] * 3, counter="f0")
    for counter in range(4):
        log.count(*[(10000, cost + 32)] * 3, counter=counter)
    run = log.judged()
    assert findings(run) == [("overcount", 32)]
    assert run["findings"][0]["range"] is None
    assert [trial["observed"] for trial in run["trials"]] == [10000] + [10032] * 4


def test_without_a_fixed_counter_an_overcount_is_a_range():
    run = exact_count().count(*[(10000, 33)] * 3).judged()
    assert findings(run) == [("overcount", 32)]
    assert run["findings"][0]["range"] == [17, 49]


def test_a_lone_outlier_is_shown_and_decides_nothing():
    run = exact_count().count((10000, 1), (160000, 1), (10000, 1)).judged()
    (trial,) = run["trials"]
    assert (verdicts(run), findings(run), run["status"]) == ({"exact": "holds"}, [], 0)
    assert (trial["state"], trial["observed"], trial["spread"]) == ("sporadic", 10000, [10000, 160000])


@pytest.mark.parametrize(("slope", "verdict"), [(10000, "holds"), (10001, "inconclusive")])
def test_a_single_try_cannot_recur(slope, verdict):
    assert verdicts(exact_count().count((10000, 1), counter=1).count((slope, 1)).judged()) == {
        "exact": verdict
    }


@pytest.mark.parametrize(
    ("slopes", "verdict"), [((10001, 10002, 10003), "violated"), ((10001, 10002, 9999), "holds")]
)
def test_a_rare_fault_recurs_with_three_tries_in_one_direction(slopes, verdict):
    log = exact_count()
    for counter, slope in enumerate(slopes):
        log.count(*EXACT, (slope, 1), counter=counter)
    assert verdicts(log.judged()) == {"exact": verdict}


def test_passes_add_up_to_one_trial():
    run = exact_count().count(*EXACT).count(*EXACT).judged()
    assert [attempt["times"] for trial in run["trials"] for attempt in trial["tries"]] == [6]


@pytest.mark.parametrize(("cause", "smi"), [("invalid=smi*3", "yes"), ("fault=msr:186", "no")])
def test_a_group_without_a_valid_try_is_inconclusive(cause, smi):
    run = exact_count().count(*EXACT).group().trial("", cause).judged()
    assert (verdicts(run), findings(run), run["status"]) == ({"exact": "inconclusive"}, [], 3)
    assert (run["trials"][1]["valid"], run["trials"][1]["smi"]) == (False, smi)


def test_without_an_smi_count_smis_are_unknown():
    assert exact_count(smi="gaps").count(*EXACT).judged()["trials"][0]["smi"] == "unknown"


def test_a_rule_that_expects_nothing_does_not_hold():
    assert verdicts(Log().check("r").group().trial("5/10*3").judged()) == {"r": "inconclusive"}


def test_skips_give_their_reason():
    run = Log().check("a", fields="skip=smt").check("b").group("skip=pebs", trials=0).judged()
    assert (set(verdicts(run).values()), run["status"]) == ({"not_applicable"}, 0)
    assert "SMT" in run["checks"][0]["reason"]
    assert "PEBS" in run["checks"][1]["reason"]


@pytest.mark.parametrize(
    ("tries", "judge", "verdict"),
    [
        ("0*3", "", "holds"),
        ("1*3", "", "violated"),
        ("0/1*3", "", "violated"),
        ("1/1*3", "", "violated"),
        ("0/0/0/1*3", "", "violated"),
        ("0/0/1*3", "", "holds"),
        ("0/0/1*3", "judge=unflagged", "violated"),
    ],
)
def test_interrupts_are_judged_and_skid_is_only_reported(tries, judge, verdict):
    log = Log().check("r").group("measure=overflow period=100", notes=judge)
    run = log.trial(tries, "exp=1 wrapped=3 at=400*2,30100").judged()
    assert verdicts(run) == {"r": verdict}
    assert run["trials"][0]["skid"] == [300, 30000]


def test_a_dead_counter_absorbs_its_missing_interrupts():
    log = exact_count().count(*EXACT).trial("0/0*3", "counter=2 exp=10000 base=2")
    run = (
        log.check("o").group("measure=overflow period=9").trial("0/1*3", "counter=2 exp=1 wrapped=0").judged()
    )
    assert findings(run) == [("dead-counter", 2)]
    assert run["findings"][0]["checks"] == ["exact", "o"]


def test_a_counter_that_counts_one_event_is_not_dead():
    run = exact_count().count(*EXACT).group().trial("0/0*3", "exp=1000 base=2").judged()
    assert findings(run) == [("unexplained", None)]


@pytest.mark.parametrize(("counter", "found"), [(2, [("dead-counter", 2)]), (1, [])])
def test_netburst_cycles_must_not_be_zero_except_on_counter_1(counter, found):
    log = Log("netburst").check("r").group(notes="judge=nonzero").trial("510/990*3", "counter=0")
    run = log.trial("0/0*3", f"counter={counter}").judged()
    assert findings(run) == found
    assert verdicts(run) == {"r": "violated" if found else "holds"}


def test_one_silent_netburst_counter_may_be_dead_or_stuck():
    log = Log("netburst").check("r").group("counts=instructions").trial("0/0*3", "counter=12 exp=10000")
    log.trial("0/0*3", "counter=12 sibling=spin exp=10000")
    assert findings(log.judged()) == [("unexplained", None)]


@pytest.mark.parametrize("stuck", [None, 0, 1, 2, 3])
def test_a_stuck_mode_is_inferred(stuck):
    gates = {"halt": [0, 1, 0, 1], "spin": [0, 0, 1, 1]}
    log = Log("netburst").check("modes").group("counts=instructions")
    for sibling, gate in gates.items():
        for value, mode in enumerate(MODES):
            tries = "10003/20003*3" if gate[value if stuck is None else stuck] else "0/0*3"
            for counter in 12, 14:
                log.trial(tries, f"counter={counter} sibling={sibling} mode={mode} exp={10000 * gate[value]}")
    run = log.judged()
    assert verdicts(run) == {"modes": "holds" if stuck is None else "violated"}
    assert findings(run) == ([] if stuck is None else [("stuck-mode", stuck)])


@pytest.mark.parametrize(
    ("signature", "source"),
    [("pmuvet-sim", "simulated"), ("TCGTCGTCGTCG", "simulated"), ("KVMKVMKVM", "virtual"), ("", "hardware")],
)
def test_the_hypervisor_changes_the_label_and_nothing_else(signature, source):
    run, reference = (exact_count(hypervisor=name).count(*[(9, 1)] * 3).judged() for name in (signature, "x"))
    assert run["source"] == source
    for check in *run["checks"], *reference["checks"]:
        del check["known_faults"]
    assert all(run[key] == reference[key] for key in ("checks", "findings", "trials"))


@pytest.mark.parametrize(
    ("notes", "verdict", "status"), [("judge=guess", "not_applicable", 0), ("", "violated", 1)]
)
def test_only_a_band_that_is_no_guess_decides(notes, verdict, status):
    run = Log().check("band").group("turns=1000", notes=f"band=0.3:1.2 {notes}").trial("10/20*3").judged()
    assert (run["checks"][0]["verdict"], run["status"]) == (verdict, status)
    assert ("3 of 3 tries are outside" in run["checks"][0]["reason"]) == (not status)
