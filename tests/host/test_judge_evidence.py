"""Rates, positive controls, and what else could have caused a deviation."""

import random

import pytest
from host.synthetic import EXACT, Log, erratum, findings, verdicts

from pmuvet.base.fields import parse_fields
from pmuvet.judge.passes.recurrence import STRAY_RATE
from pmuvet.judge.pipeline import judge
from pmuvet.judge.statistics import binomial_greater
from pmuvet.kernels.declarations import shipped_kernels, special_kernels
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import load_check, shipped_checks
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.fitting import fit_check
from pmuvet.processors.catalogue import load_processors


def soak(strays, tries, **options):
    outcomes = f"10003/20003*{tries - strays}" + f",10003/20004*{strays}" * bool(strays)
    return Log(**options).check("r").group().trial(outcomes, "exp=10000 base=2").judged()


@pytest.mark.parametrize(
    ("strays", "tries", "smi", "verdict"),
    [
        (3, 100, "counter", "violated"),
        (3, 100_000, "counter", "holds"),
        (100, 1_000_000, "counter", "holds"),
        (200, 1_000_000, "counter", "violated"),
        (200, 1_000_000, "gaps", "holds"),
        (40, 10_000, "gaps", "violated"),
    ],
)
def test_recurrence_is_a_rate(strays, tries, smi, verdict):
    assert verdicts(soak(strays, tries, smi=smi)) == {"r": verdict}


@pytest.mark.parametrize("tries", [1000, 30_000, 1_000_000])
def test_a_longer_soak_convicts_no_more_often(tries):
    """Strays at the highest rate that is allowed for."""
    chance = random.Random(tries)

    def strays():
        count, at = 0, 0
        while (at := at + chance.expovariate(STRAY_RATE)) < tries:
            count += 1
        return count

    assert sum(verdicts(soak(strays(), tries)) != {"r": "holds"} for _ in range(100)) <= 2


@pytest.mark.parametrize(("trials", "verdict"), [(3, "violated"), (3000, "holds")])
def test_more_trials_need_more_evidence(trials, verdict):
    log = Log(smi="gaps").check("r").group("measure=overflow").trial("0*27,1*3", "period=1 exp=1")
    for period in range(2, trials):
        log.trial("0*30", f"period={period} exp=1")
    assert verdicts(log.judged()) == {"r": verdict}


def test_the_binomial_tail_is_the_textbooks():
    assert binomial_greater(8, 10, 0.5) == pytest.approx(56 / 1024)
    assert binomial_greater(0, 10, 0.5) == pytest.approx(1)
    assert binomial_greater(1, 10**6, 0.5) == pytest.approx(1)


def test_controls_find_an_erratum_that_is_rarer_than_strays():
    run = erratum(Log(), "0*999980,1*20", "0*1000000", "0*30").judged()
    assert (verdicts(run), run["status"]) == ({"E1": "reproduced"}, 0)


@pytest.mark.parametrize(("others", "verdict"), [(0, "reproduced"), (9, "inconclusive")])
def test_errata_share_the_significance(others, verdict):
    log = erratum(Log(), "0*23,1*7")
    for number in range(others):
        log.check(f"other{number}", "erratum").group(role="trigger").count(*EXACT)
    assert verdicts(log.judged())["E1"] == verdict


@pytest.mark.parametrize(("proof", "verdict"), [("203/403", "holds"), ("0/0", "inconclusive")])
def test_a_count_of_zero_needs_a_counter_that_works(proof, verdict):
    log = Log().check("r").group("counts=zero").trial("0/0*3", "exp=0")
    run = log.group(role="proof", notes="judge=nothing").trial(proof).judged()
    assert (verdicts(run), len(run["trials"]), run["findings"]) == ({"r": verdict}, 1, [])


@pytest.mark.parametrize(("text", "proofs"), [('expect = "zero"', 1), ('levels = "user"', 1), ("", 0)])
def test_the_plan_proves_the_counters_that_expect_nothing(tmp_path, text, proofs):
    path = tmp_path / "x.toml"
    path.write_text(f'events = "instructions"\nkernels = "loop"\ncpus = "zen4"\ncounters = [1, 2]\n{text}')
    groups = map(parse_fields, compile_plan([load_check(path)], load_processors()).splitlines())
    assert [group["counter"] for group in groups if group.get("role") == "proof"] == ["1,2"] * proofs


@pytest.mark.parametrize(("due", "verdict"), [(0, "inconclusive"), (1, "holds")])
def test_no_interrupt_proves_nothing_until_one_was_due(due, verdict):
    log = Log().check("r").group("measure=overflow").trial("0*3", "period=100000 exp=0 wrapped=0")
    assert verdicts(log.trial("0*3", f"period=50000 exp={due} wrapped={3 * due}").judged()) == {"r": verdict}


def test_a_chip_that_counts_nothing_clears_no_erratum():
    log = Log("amd").check("E1", "erratum", notes="predicts=more")
    for role in "trigger", "control":
        log.group(role=role).trial("0/0*9", "exp=1000 base=2").trial("0/0*9", "counter=1 exp=1000 base=2")
    run = log.judged()
    assert (verdicts(run), findings(run)) == ({"E1": "inconclusive"}, [("nothing-counts", None)])


def test_an_erratum_could_hide_behind_a_fault_that_its_controls_share():
    assert verdicts(erratum(Log(), "0/1*30", "0/1*30").judged()) == {"E1": "inconclusive"}


@pytest.mark.parametrize("fields", ["exp=0", "exp=0 base=0"])
def test_a_high_short_window_is_more_where_nothing_is_expected(fields):
    log = Log().check("E1", "erratum", notes="predicts=more")
    log.group(role="trigger").trial("500/0*10,0/1000*10,0/0*10", fields)
    run = log.group(role="control").trial("0/0*30", fields).judged()
    assert (verdicts(run), run["findings"]) == ({"E1": "reproduced"}, [])


def test_an_outlier_is_no_evidence_of_a_drift():
    log = Log(smi="gaps").check("r").group("counts=instructions")
    log.trial("200001620/400003240*4,3200025872/6400051744", "exp=200000000 base=2 redone=gap")
    run = judge(*read_log(log.end().bytes()), "log")
    assert [finding.kind for finding in run.findings] == ["drift"]
    assert [(attempt.times, attempt.recurs) for attempt in run.trials[0].tries] == [(4, True), (1, False)]


STRUCK = "10003/20003*10,12003/20003*5,10003/22003*5"


@pytest.mark.parametrize(
    ("smi", "tries", "fields", "verdict", "interference"),
    [
        ("gaps", STRUCK, "redone=gap", "inconclusive", None),
        ("gaps", "10003/22003*20", "redone=gap", "inconclusive", None),
        ("gaps", STRUCK, "", "violated", ["smi"]),
        ("counter", STRUCK, "redone=smi", "violated", []),
        ("gaps", "10103/20203*20", "redone=gap", "violated", []),
        ("gaps", "10003/18003*20", "redone=gap", "violated", []),
    ],
    ids=["some windows", "every long window", "none seen", "counted", "steady", "low"],
)
def test_what_smis_could_have_caused(smi, tries, fields, verdict, interference):
    run = Log(smi=smi).check("r").group("turns=5000").trial(tries, f"exp=10000 base=2 {fields}").judged()
    assert verdicts(run) == {"r": verdict}
    assert [finding["interference"] for finding in run["findings"]] == [interference] * (
        verdict == "violated"
    )
    assert ("SMIs" in run["checks"][0]["reason"]) == (verdict == "inconclusive")


@pytest.mark.parametrize(("smi", "verdict"), [("gaps", "inconclusive"), ("counter", "violated")])
def test_a_long_window_can_hide_smis_that_are_never_seen(smi, verdict):
    log = Log(smi=smi).check("r").group().trial("2000003/4000003*271,2000003/4002003*5", "exp=2000000 base=2")
    assert verdicts(log.judged()) == {"r": verdict}


@pytest.mark.parametrize(("driver", "interference"), [("amd", ["nmi"]), ("zhaoxin", ["nmi"]), ("intel", [])])
def test_a_surplus_interrupt_on_amd_could_be_another_nmi(driver, interference):
    run = Log(driver).check("r").group("measure=overflow period=99").trial("0*20,1*5", "exp=1").judged()
    assert run["findings"][0]["interference"] == interference


@pytest.mark.parametrize(("declared", "verdict"), [("instructions", "inconclusive"), ("loads", "violated")])
def test_a_quantity_that_a_kernel_leaves_out_is_not_the_chips_fault(declared, verdict):
    log = Log().check("r").group("counts=loads turns=1000", notes=f"declared={declared}")
    run = log.trial("1000/2000*3", "exp=0 base=0").judged()
    assert (verdicts(run), len(run["findings"])) == ({"r": verdict}, verdict == "violated")
    assert "`counts`" in (run["findings"][0]["text"] if run["findings"] else run["checks"][0]["reason"])


@pytest.mark.parametrize(
    ("cpu", "period", "tries", "errata"),
    [
        ("broadwell", 1001, "3*5", ["BDM55"]),
        ("broadwell", 1024, "3*5", []),
        ("broadwell", 1001, "0/3*5", []),
        ("broadwell", 64, "0/3*5", ["BDM11"]),
        ("skylake", 1001, "3*5", []),
    ],
)
def test_a_finding_names_the_erratum_that_it_looks_like(cpu, period, tries, errata):
    log = Log().core(cpu).check("r").group(f"measure=pebs event=0x101c0 counter=1 period={period}")
    (finding,) = log.trial(tries, "exp=20").judged()["findings"]
    assert finding["resembles"] == errata
    assert ("looks like" in finding["text"]) == bool(errata)


def test_controls_count_as_many_events_as_their_triggers():
    """Or a fault that grows with the count could show in the triggers alone."""
    for check in filter(lambda each: each.kind == "erratum", shipped_checks()):
        for cpu, fit in fit_check(check, load_processors()).items():
            longest = {}
            for _, group in fit.groups:
                is_script = group.trials.measure == "script" and group.trials.role != "trigger"
                quantity = "instructions" if is_script else group.fields.get("counts")
                if quantity and (is_script or group.trials.measure == "count"):
                    kernel = (shipped_kernels() | special_kernels())[group.fields["kernel"]]
                    turns = max(map(int, str(group.fields.get("turns") or kernel.turns).split(",")))
                    events = kernel.per_turn.get(quantity, 0) * turns
                    role = group.trials.role == "trigger"
                    longest[role] = max(longest.get(role, 0), events)
            assert longest.get(False, 0) >= longest.get(True, 0), (check.id, cpu)
