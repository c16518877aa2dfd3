"""Each method, on numbers that a real chip could give, and on ones that it should not."""

import pytest
from host.synthetic import Log, verdicts


def clocks(thread, any_thread, alone, reference):
    return [thread, any_thread, alone, reference]


@pytest.mark.parametrize(("alone", "verdict"), [(2502, "holds"), (4000, "violated")])
def test_slow_reference_ticks_are_allowed_for(alone, verdict):
    own, sibling = clocks(1_000_000, 1_000_300, alone, 4999), clocks(499_000, 999_000, -1, 2497)
    outcome = "/".join(f"{n + 7}/{2 * n + 7}" for n in [own[0], 1_000_000, *own[1:], *sibling])
    log = Log().check("c", notes="method=core-clocks").group("sibling=part share=50").trial(f"{outcome}*3")
    assert verdicts(log.judged()) == {"c": verdict}


@pytest.mark.parametrize(("hist", "verdict"), [("20,0,10,10,0", "holds"), ("40,0,0,0,0", "violated")])
def test_a_fused_pair_is_not_bias(hist, verdict):
    log = Log().check("d", notes="method=distribution")
    log.group("measure=pebs period=64", "probe").trial("0*3", "exp=9 hist=38,2,0,0,0")
    log.group("measure=pebs period=64").trial("0*3", f"exp=9 hist={hist}")
    assert verdicts(log.judged()) == {"d": verdict}


@pytest.mark.parametrize(
    ("series", "verdict"),
    [("armed=128*4 counted=130,128,133,128", "holds"), ("armed=128,192 counted=128,192", "violated")],
)
def test_periods_are_replayed(series, verdict):
    log = Log().check("p", notes="method=period-average")
    log.group("measure=sample period=160 reload=linux limit=128:64").trial("0*2", f"exp=4 {series}")
    assert verdicts(log.judged()) == {"p": verdict}


@pytest.mark.parametrize(
    ("free", "limited", "verdict", "conclusion", "status"),
    [
        ("1*20", "0*20", "holds", "still needed", 0),
        ("0*19,1", "0*20", "holds", "no evidence in 500 overflows", 0),
        ("1*20", "1*20", "violated", "undecided", 1),
    ],
)
def test_the_limits_conclusion(free, limited, verdict, conclusion, status):
    log = Log().check("l", notes="method=limit")
    log.group("measure=pebs period=100", "probe").trial(free, "exp=25 seen=500")
    run = log.group("measure=pebs period=128").trial(limited, "exp=25 seen=500").judged()
    (check,) = run["checks"]
    assert (check["verdict"], check["analysis"]["conclusion"], run["status"]) == (verdict, conclusion, status)
