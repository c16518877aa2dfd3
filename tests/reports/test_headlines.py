"""A headline gives the observed and the expected value with a unit, and the tally of the verdict."""

import re
from pathlib import Path

import pytest
from host.synthetic import EXACT, Log, erratum

from pmuvet.image.logs import find_streams
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.forms.cases import suite_of
from pmuvet.report.words.headlines import DEVIATING, describe_deviation, headline

RESULTS = Path(__file__).parents[2] / "results"
PEBS, OVERFLOW = "measure=pebs counter=1 period=64", "measure=overflow counter=0 period=1024"


def judged(log):
    (boot,) = read_log(log.end().bytes())
    return judge(boot, "log")


def counts(*tries, fields="counts=loads", notes=""):
    return Log().check("c").group(fields, notes=notes, trials=2).count(*EXACT).count(*tries, counter=1)


def periodic(fields, tries, expected, notes=""):
    return Log().check("c").group(fields, notes=notes).trial(tries, expected)


def script(line, outcome):
    return Log().check("c").group("measure=script counter=0", notes=f'says="{line}"').trial(f"{outcome}*5")


@pytest.mark.parametrize(
    ("log", "sentence"),
    [
        (counts(*[(9990, 0)] * 5), "9,990 loads were counted where 10,000 were expected"),
        (
            counts(*[(10040, 0)] * 3, *[(10042, 0)] * 2, fields="counts=unknown"),
            "10,040 to 10,042 events were counted where 10,000 were expected",
        ),
        (
            counts(*[(10000, 41)] * 5, fields="counts=instructions"),
            "Each window counted 40 instructions too many: 10,043 and 20,043 "
            "where 10,003 and 20,003 were expected",
        ),
        (
            counts(*[(9500, 1001)] * 5),
            "The shorter of two windows counted 10,503 loads where 10,003 were expected",
        ),
        (
            periodic("counter=0", "0/0*5", "", "judge=nonzero"),
            "The counter stayed at 0 where some events were expected",
        ),
        (
            periodic("counter=0 turns=100", "50/100*5", "", "band=1:2"),
            "50 events were counted where at least 100 were expected",
        ),
        (periodic(PEBS, "0/76*5", "exp=304"), "At period 64, 76 of about 304 PEBS records were lost"),
        (
            periodic(PEBS, "98*3,99*2", "exp=300"),
            "At period 64, 398 to 399 PEBS records came where about 300 were expected",
        ),
        (
            periodic(PEBS, "3/1*5", "exp=300"),
            "At period 64, 1 of about 300 PEBS records was lost and 3 PEBS records too many came",
        ),
        (periodic(OVERFLOW, "1*5", "exp=1"), "At period 1,024, 2 interrupts came where 1 was expected"),
        (periodic(OVERFLOW, "0/1*5", "exp=1"), "At period 1,024, no interrupt came where 1 was expected"),
        (
            periodic(OVERFLOW, "9/0/0/1*5", "exp=1"),
            "At period 1,024, an interrupt storm came where 1 interrupt was expected",
        ),
        (
            periodic(OVERFLOW, "0/0/1*5", "exp=1", "judge=unflagged"),
            "At period 1,024, 1 interrupt came with the overflow flag clear, which should be set",
        ),
        (
            script("if bit < 2: expect COUNT >> 1 >= turns", "1/7/1000"),
            "`if bit < 2: expect COUNT >> 1 >= turns` failed: COUNT >> 1 was 7 "
            "where at least 1,000 was expected",
        ),
        (
            script("expect 9 < COUNT", "1/9/3"),
            "`expect 9 < COUNT` failed: COUNT was 3 where more than 9 was expected",
        ),
        (script("expect 1 < x < 4", "1/5/4"), "`expect 1 < x < 4` failed: 5 < 4 is false"),
        (script("expect 1 < x <= 4", "1/5/4"), "`expect 1 < x <= 4` failed: it compared 5 with 4"),
        (
            script("expect x > 1 or y", "1/0/0"),
            "`expect x > 1 or y` failed: the condition was false",
        ),
        (script("expect 1", "2/5/4"), "`line 2` failed: it compared 5 with 4"),
        (script("COUNT = 1", "-1/13/0"), "`COUNT = 1` raised #GP"),
    ],
)
def test_each_kind_of_deviation_has_its_sentence(log, sentence):
    assert describe_deviation(judged(log).trials[-1]) == f"{sentence}, in all 5 tries."


def test_a_steady_fault_of_one_counter_does_not_pass_for_an_intermittent_one():
    run = judged(counts(*[(9990, 0)] * 5, notes="label=plain"))
    (check,) = run.checks
    assert headline(check) == (
        "9,990 loads were counted where 10,000 were expected, in all 5 tries on counter 1 (plain). "
        "That is 5 of 8 tries in this check."
    )
    assert "5 of 8 tries" in check.decision.reason
    assert headline(check) in suite_of(run).cases[0].message


def test_a_contradicted_erratum_names_the_control_that_deviates():
    (check,) = judged(erratum(Log(), control="1*30")).checks
    assert headline(check).endswith("But the control 'instructions' deviates too.")


@pytest.mark.parametrize("name", ["simulated/broadwell", "simulated/nehalem", "hypervisors/kvm-5.10"])
def test_a_headline_has_the_tally_of_its_verdict(name):
    (boot,) = read_log(find_streams(RESULTS / name)[0].chunks)
    deviating = [each for each in judge(boot, name).checks if each.decision.verdict in DEVIATING]
    assert len(deviating) > 4
    for each in deviating:
        times, total = re.search(r"(\d+) of (\d+) (trigger )?tries", each.decision.reason).groups()[:2]
        tally = f"all {total}" if times == total else f"{times} of {total}"
        assert re.search(f"{tally} (trigger )?tries", headline(each), re.IGNORECASE)
