"""Checks and groups that are left to the other runner."""

import pytest
from host.synthetic import EXACT, Log, erratum, findings, verdicts

from pmuvet.base.errors import UsageError
from pmuvet.plan.checks import load_check
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.target_warnings import vet_target
from pmuvet.processors.catalogue import load_processors

SKIPS = {
    "stick": "needs the stick",
    "paranoid": "needs the stick, or perf_event_paranoid 1 or lower",
    "rdpmc": "needs the stick, or RDPMC",
    "sample-rate": "needs the stick, or more sampling than perf_event_max_sample_rate allows",
    "refused": "needs the stick, because Linux refuses",
    "linux": "needs the Linux runner",
}


def decided(log):
    (check,) = log.judged()["checks"]
    return check["verdict"], check["reason"]


def skip(log, why="stick", role="rule", fields="", notes=""):
    return log.group(f"{fields} skip={why}", role, notes, trials=0)


@pytest.mark.parametrize("why", SKIPS)
def test_the_runners_reason_comes_before_the_files_own(why):
    whole = Log().check("r", fields=f"skip={why}", notes="applies=Never")
    by_groups = skip(skip(Log().check("r", notes="applies=Never"), "no-smt"), why)
    for verdict, reason in map(decided, (whole, by_groups)):
        assert verdict == "not_applicable" and SKIPS[why] in reason


def test_the_files_own_reason_comes_before_the_machines():
    assert decided(Log().check("r", fields="skip=pebs", notes="applies=Never")) == ("not_applicable", "Never")


def test_a_rule_that_holds_counts_the_groups_that_it_left_out():
    log = Log().check("r").group().count(*EXACT)
    for why in "stick", "stick", "paranoid", "no-smt":
        skip(log, why)
    verdict, reason = decided(log)
    assert verdict == "holds" and "SMT" not in reason
    assert "2 of its 5 groups were skipped, and need the stick" in reason
    assert f"1 of its 5 groups was skipped, and {SKIPS['paranoid']}" in reason


def test_a_skipped_group_does_not_excuse_a_violation():
    assert decided(skip(Log().check("r").group().count(*[(9, 1)] * 3)))[0] == "violated"


@pytest.mark.parametrize(("role", "notes"), [("probe", ""), ("rule", "judge=nothing")])
def test_a_rule_does_not_hold_on_what_decides_nothing(role, notes):
    verdict, reason = decided(skip(Log().check("r").group("", role, notes).trial("5/10*3")))
    assert verdict == "not_applicable" and SKIPS["stick"] in reason


def erratum_without(role, why, trigger="1*30"):
    log = Log().check("E1", "erratum", notes="predicts=more")
    for each, tries in ("trigger", trigger), ("control", "0*30"), ("workaround", "0*30"):
        if each == role:
            skip(log, why, each, notes="label=cure")
        else:
            log.group("measure=pebs period=64", each).trial(tries, "exp=100")
    return log


@pytest.mark.parametrize("why", SKIPS)
@pytest.mark.parametrize("role", ["trigger", "control"])
@pytest.mark.parametrize("trigger", ["1*30", "0*30"])
def test_an_erratum_needs_its_trigger_and_a_control(role, why, trigger):
    run = erratum_without(role, why, trigger).judged()
    assert (verdicts(run), findings(run), run["status"]) == ({"E1": "not_applicable"}, [], 0)
    reason = run["checks"][0]["reason"]
    assert SKIPS[why] in reason
    assert ("30 trigger tries deviate, but" in reason) == ((role, trigger) == ("control", "1*30"))


def test_controls_that_the_machine_cannot_run_leave_it_inconclusive():
    assert decided(erratum_without("control", "smt"))[0] == "inconclusive"


def test_one_control_is_enough():
    verdict, reason = decided(skip(erratum(Log()), "refused", "control"))
    assert verdict == "reproduced" and "1 of its 4 groups was skipped" in reason


def test_a_workaround_that_was_not_tried_is_named():
    verdict, reason = decided(erratum_without("workaround", "stick"))
    assert verdict == "reproduced" and "holds" not in reason
    assert "The workaround 'cure' was not tried. It needs the stick" in reason
    assert "not tried" not in decided(erratum(Log()))[1]


def test_a_hybrid_chip_says_once_that_a_check_needs_the_stick():
    log = Log().check("r", fields="skip=cpu")
    for name in "second", "third":
        log.core(name).check("r", fields="skip=stick")
    (check,) = log.judged()["checks"]
    assert SKIPS["stick"] in check["reason"]


UNEVEN, EVEN = "40,0,0,0,0", "10,10,10,10,0"


@pytest.mark.parametrize(
    ("baseline", "hist", "verdict"),
    [
        ("ran", UNEVEN, "violated"),
        ("skipped", UNEVEN, "not_applicable"),
        ("invalid", UNEVEN, "inconclusive"),
        ("skipped", EVEN, "holds"),
        ("ran", "", "inconclusive"),
    ],
)
def test_uneven_samples_are_wrong_only_beside_plain_pebs(baseline, hist, verdict):
    log, pebs = Log().check("d", notes="method=distribution"), "measure=pebs period=64"
    if baseline == "skipped":
        skip(log, "refused", "probe", pebs)
    else:
        log.group(pebs, "probe").trial("0*3" if baseline == "ran" else "", "exp=9 hist=38,2,0,0,0")
    log.group(pebs, "probe", "what=prec-dist").trial("0*3", f"exp=9 hist={EVEN}")
    run = log.group(pebs, notes="what=prec-dist").trial("0*3", f"exp=9 hist={hist}").judged()
    assert (verdicts(run), bool(run["findings"])) == ({"d": verdict}, verdict == "violated")


def limit(**forms):
    """Each form has its probe's tries and its limited ones; None is a skipped group."""
    log = Log().check("l", notes="method=limit")
    for name, both in forms.items():
        for role, tries in zip(("probe", "rule"), both, strict=True):
            if tries is None:
                skip(log, "refused", role, notes=f"label={name}")
            else:
                log.group("measure=pebs period=100", role, f"label={name}").trial(tries, "exp=25 seen=500")
    run = log.judged()
    assert findings(run) == []
    (check,) = run["checks"]
    return check["verdict"], check["analysis"]["conclusion"], check["analysis"]["text"]


@pytest.mark.parametrize("probe", [None, ""], ids=["skipped", "invalid"])
def test_a_limit_is_undecided_without_a_probe(probe):
    assert limit(a=(probe, "0*20"))[:2] == ("holds", "undecided")
    _, conclusion, text = limit(a=(probe, "0*20"), b=("0*20", "0*20"))
    assert conclusion == "no evidence in 500 overflows" and text.endswith("Not tried without it: a.")


def test_a_limit_that_was_not_tried_cures_nothing():
    assert limit(a=("1*20", None))[:2] == ("not_applicable", "undecided")


@pytest.mark.parametrize(("series", "verdict"), [("armed=128 counted=130", "holds"), ("", "inconclusive")])
def test_periods_do_not_average_out_unseen(series, verdict):
    log = Log().check("p", notes="method=period-average")
    log.group("measure=sample period=160 reload=linux limit=128:64").trial("0*2", f"exp=4 seen=8 {series}")
    assert decided(log)[0] == verdict


def clocks(*counts):
    outcome = "/".join(f"{n}/{2 * n}" for n in counts)
    return Log().check("c", notes="method=core-clocks").group("sibling=none").trial(f"{outcome}*3", "share=0")


def test_the_core_clocks_need_all_their_counts():
    assert decided(clocks(1000, 1000, 1000, 40, 40))[0] == "holds"
    assert decided(clocks(1000, 1000))[0] == "inconclusive"


def test_an_overlap_without_a_valid_try_is_named():
    (check,) = clocks(1000, 1000, 1000, 40, 40).trial("", "share=50 invalid=interrupt*3").judged()["checks"]
    assert check["analysis"]["text"].endswith("No try was valid at an overlap of 50%.")


def experiment(tmp_path, text):
    (tmp_path / "mine.toml").write_text(f'events = "instructions"\nkernels = "loop"\n{text}')
    return load_check(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    "form", ['needs = "{}"', '[[trials]]\n[[trials]]\nneeds = "{}"'], ids=["check", "table"]
)
@pytest.mark.parametrize(
    ("need", "able", "unable"), [("stick", "firmware", "linux"), ("linux", "linux", "firmware")]
)
def test_a_file_can_need_one_runner(tmp_path, form, need, able, unable):
    check, processors = experiment(tmp_path, form.format(need)), load_processors()
    assert f" needs={need}" in compile_plan([check], processors)
    assert vet_target(check, processors, "haswell", True, able) == []
    (warning,) = vet_target(check, processors, "haswell", True, unable)
    assert SKIPS[need] in warning


def test_a_file_cannot_need_both_runners(tmp_path):
    with pytest.raises(UsageError, match="both the stick and the Linux runner"):
        compile_plan([experiment(tmp_path, 'needs = ["stick", "linux"]')], load_processors())


@pytest.mark.parametrize(
    ("why", "words"),
    [("debug-store", "only architectural PEBS"), ("umask2", "second unit mask"), ("eq", "EQ bit")],
)
def test_what_a_core_lacks_is_named(why, words):
    verdict, reason = decided(skip(Log().check("r"), why))
    assert verdict == "not_applicable" and words in reason
