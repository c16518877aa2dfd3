"""The host decides surplus and lost PEBS records from the logged spacings."""

import pytest
from host.synthetic import Log, verdicts

from pmuvet.base.fields import parse_fields
from pmuvet.log.spacings import tally_of_tries

EVENTS = "counts=instructions period=100 learnt=1"
TIME = "period=512 learn=1024 learnt=1024"


@pytest.mark.parametrize(
    ("fields", "tally"),
    [
        (f"{EVENTS} spacings=3:101*30", {"0/0": 3}),
        (f"{EVENTS} spacings=3:50,60..140*28,152", {"0/0": 3}),
        (f"{EVENTS} spacings=3:49*3,101*27", {"1/0": 3}),
        (f"{EVENTS} spacings=3:101*27,153*3", {"0/1": 3}),
        (f"{EVENTS} delay=40 spacings=3:101*27,200*3", {"0/0": 3}),
        (f"{EVENTS} spacings=2:101*20;1:0*4,101*7,404", {"0/0": 2, "4/3": 1}),
        (f"{EVENTS} spacings=3::1010*3", {"0/9": 3}),
        (f"{EVENTS} spacings=3:0*4,101*30,202*2", {"2/1": 1, "1/1": 1, "1/0": 1}),
        (f"{TIME} spacings=3:128*3,9000*3", {"0/0": 3}),
        (f"{TIME} spacings=3:127*6,1024*3", {"2/0": 3}),
        (f"{TIME} spacings=3:1*3,1024*3", {"0/0": 3}),
        (f"{TIME} spacings=3:1*6,1024*300", {"0/0": 3}),
    ],
)
def test_spacings_give_the_outcomes(fields, tally):
    assert tally_of_tries(parse_fields(f"tries=7*3 {fields}")) == tally


@pytest.mark.parametrize(
    "fields", ["spacings=2:101", "spacings=0:1;3:1", "spacings=3:x", "period=0 spacings=3:"]
)
def test_spacings_that_make_no_sense_are_refused(fields):
    with pytest.raises(ValueError, match=r"."):
        tally_of_tries(parse_fields(f"tries=0*3 {EVENTS} {fields}"))


def rule(tries, fields="", log=None):
    log = (log or Log()).check("r").group("measure=pebs counter=1 counts=instructions period=100")
    return log.trial(tries, f"exp=10 seen=300 learnt=1 {fields}").judged()


@pytest.mark.parametrize(
    ("tries", "fields", "verdict"),
    [
        ("5*30", "spacings=30:101*270", "holds"),
        ("0*30", "spacings=30:0*150,101*270", "violated"),
        ("0*30", "", "holds"),
        ("5*30", "", "violated"),
    ],
)
def test_the_runners_tally_decides_only_in_a_log_without_spacings(tries, fields, verdict):
    assert verdicts(rule(tries, fields)) == {"r": verdict}


def machine(model, stepping, microcode, updated=None):
    log = Log()
    del log.lines[1:]
    log.add(f"machine vendor=GenuineIntel family=6 model={model} stepping={stepping} microcode={microcode}")
    if updated:
        log.add(f"microcode cpu=0 before={microcode} after={updated} result=applied")
    return log.add("core name=test smt=on driver=intel smi=counter")


@pytest.mark.parametrize(
    ("identity", "reason"),
    [
        ((0x2A, 7, "0x27"), "microcode 0x28 or later"),
        ((0x2D, 6, "0x617"), "microcode 0x618 or later"),
        ((0x2D, 7, "0x70b"), "microcode 0x70c or later"),
        ((0x2D, 5, "0x800"), "stepping 5"),
        ((0x2A, 7, "0x28"), None),
        ((0x2A, 7, "0x14", "0x2f"), None),
        ((0x2D, 6, "0x618"), None),
        ((0x2D, 7, "0x70c"), None),
        ((0x3A, 9, "0x1"), None),
    ],
)
def test_sandy_bridges_pebs_is_judged_only_where_linux_allows_it(identity, reason):
    run = rule("5*30", log=machine(*identity))
    (check,) = run["checks"]
    assert check["verdict"] == ("not_applicable" if reason else "violated")
    assert not reason or (reason in check["reason"] and not run["findings"])


def distribution(*histograms):
    log = (
        Log().check("d", notes="method=distribution").group("measure=pebs counter=1", trials=len(histograms))
    )
    for index, histogram in enumerate(histograms):
        log.trial("0*30", f"period={1024 + index} exp=100 seen=3000 hist={histogram},0")
    return log.judged()


def test_the_samples_of_several_periods_are_pooled():
    even = distribution("1500,0,1500,0", "0,1500,0,1500")
    assert verdicts(even) == {"d": "holds"}
    assert [way["histogram"] for way in even["checks"][0]["analysis"]["distributions"]] == [[1500] * 4]
    assert verdicts(distribution("1500,0,1500,0", "1500,0,1500,0")) == {"d": "violated"}
