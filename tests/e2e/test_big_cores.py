"""Core 2 to Skylake, with the whole plan."""

import pytest

RULES = {"exact-count": "holds", "overflow-period": "holds"}
CLOCKS = RULES | {"core-clks": "holds", "prec-dist": "holds"}
EXPECTED = {
    "core2": RULES,
    "nehalem": RULES | {"period-average": "holds"},
    "sandybridge": CLOCKS | dict.fromkeys(["BJ97", "BJ122", "BDM11"], "reproduced"),
    "ivybridge": CLOCKS | {"BJ97": "not_reproduced", "BJ122": "reproduced"},
    "haswell": CLOCKS | {"period-average": "holds", "BJ122": "reproduced", "BDM11": "reproduced"},
    "skylake": CLOCKS,
}


@pytest.mark.parametrize("cpu", EXPECTED)
def test_verdicts(boot, cpu):
    result = boot(cpu)
    assert (result.status, result.findings) == (0, [])
    assert EXPECTED[cpu].items() <= result.decided.items()


@pytest.mark.parametrize("cpu", ["sandybridge", "haswell"])
def test_a_mended_chip_reproduces_nothing(boot, cpu):
    result = boot(cpu, "--without", "all")
    assert (result.status, set(result.decided.values())) == (0, {"holds", "not_reproduced"})


def errors(result, scope, formula):
    points = result.check("core-clks")["analysis"]["errors"]
    return [
        (round(p["error"], 2), p["chosen"]) for p in points if (p["scope"], p["formula"]) == (scope, formula)
    ]


def test_each_formula_is_shown_where_it_is_wrong(boot):
    result = boot("skylake")
    assert errors(result, "core", "thread") == [(overlap, False) for overlap in (0, 0.25, 0.5, 0.75, 1)]
    assert errors(result, "core", "any") == errors(result, "thread", "ratio") == [(0, True)] * 5
    assert errors(result, "thread", "any")[::4] == [(-0.5, False), (0, False)]


def test_with_smt_off_the_plain_formula_is_chosen(boot):
    result = boot("haswell", "--smt", "off", "--only=core-clks,BJ122")
    assert (result.status, result.verdicts["BJ122"]) == (0, "not_applicable")
    assert (errors(result, "core", "thread"), errors(result, "core", "any")) == ([(0, True)], [(-0.5, False)])


def test_core_clks_says_why_it_does_not_apply(boot):
    assert "ONE_THREAD_ACTIVE" in boot("nehalem").check("core-clks")["reason"]


def test_pebs_is_worse_than_none_and_prec_dist_is_not(boot):
    ways = boot("ivybridge").check("prec-dist")["analysis"]["distributions"]
    distance = {way["name"]: way["distance"] for way in ways}
    assert max(distance["interrupts"], distance["PREC_DIST"]) < 0.05 < 0.1 < distance["PEBS"]


@pytest.mark.parametrize(
    ("faults", "violated"),
    [
        (["no-any-thread=1", "pdir-shadow=20"], {"core-clks", "prec-dist"}),
        (["always-alone=1", "min-period=200"], {"core-clks", "period-average", "bdw-limit-period"}),
    ],
)
def test_each_rule_can_be_violated(boot, faults, violated):
    options = [f"--inject={fault}" for fault in faults]
    result = boot("broadwell", "--only", "core-clks,prec-dist,period-average,bdw-limit-period", *options)
    assert result.status == 1
    assert {name for name, verdict in result.verdicts.items() if verdict == "violated"} == violated


def test_prec_dist_holds_on_golden_cove_and_has_its_baseline(boot):
    result = boot("alderlake", "--without", "all", "--only", "prec-dist")
    assert (result.status, result.decided) == (0, {"prec-dist": "holds"})
    (check,) = [check for check in result.run["checks"] if check["core"] == "alderlake"]
    distance = {way["name"]: way["distance"] for way in check["analysis"]["distributions"]}
    assert distance["PREC_DIST"] < 0.05 < distance["PEBS"]


def test_bj97_is_undecided_if_the_second_event_writes_no_records(boot):
    result = boot("sandybridge", "--only", "BJ97", "--inject", "dead-counter=0")
    assert result.decided == {"BJ97": "inconclusive"}
