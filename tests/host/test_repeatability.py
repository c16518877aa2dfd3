"""The classes of repeated counts, on made-up runs and on real ones."""

import csv
import random
from pathlib import Path

import pytest
from host.synthetic import Log

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.measures.repeatability import classify

READINGS = Path(__file__).parents[3] / "shared/readings/weaver.tsv"
"""Weaver's readings have no licence, and are kept beside the project."""
TRUE = 226_000_000


@pytest.mark.parametrize(
    ("counts", "expected", "found"),
    [
        ([7, 7, 7], 7, "exact"),
        ([0, 0, 0], 0, "exact"),
        ([8, 8, 8], 7, "miscounts"),
        ([0, 0, 0], 7, "miscounts"),
        ([8, 8, 8], None, "repeatable"),
        ([0, 0, 0], None, "silent"),
        ([0, 0, 1], None, "varies"),
        ([7] * 999 + [8], 7, "varies"),
        ([7], 7, None),
        ([], 7, None),
    ],
)
def test_without_interrupts(counts, expected, found):
    assert classify(counts, expected) == found


MODELS = {
    "one each": ("follows_interrupts", lambda draw, taken: taken),
    "five each": ("follows_interrupts", lambda draw, taken: 5 * taken),
    "one missed at an edge": ("follows_interrupts", lambda draw, taken: taken + draw.randrange(2)),
    "unmoved": ("exact", lambda draw, taken: 0),
    "one fewer each": ("varies", lambda draw, taken: -taken),
    "noise": ("varies", lambda draw, taken: draw.randrange(100)),
    "slight noise": ("varies", lambda draw, taken: draw.randrange(3)),
    "one each and noise": ("varies", lambda draw, taken: taken + draw.randrange(100)),
    "time": ("varies", lambda draw, taken: round((taken + draw.random()) * 3_000_000)),
}


@pytest.mark.parametrize("model", MODELS)
def test_with_interrupts(model):
    found, excess = MODELS[model]
    for seed in range(100):
        draw = random.Random(seed)
        interrupts = [draw.randrange(300, 400) for _ in range(10)]
        counts = [TRUE + excess(draw, taken) for taken in interrupts]
        assert classify(counts, TRUE, interrupts) == found, seed


def test_one_burst_of_interrupts_does_not_hide_other_noise():
    interrupts = [300, 301, 300, 302, 301, 9000]
    assert classify([TRUE + taken for taken in interrupts], TRUE, interrupts) == "follows_interrupts"
    noisy = [TRUE + taken + 40 * run for run, taken in enumerate(interrupts)]
    assert classify(noisy, TRUE, interrupts) == "varies"


@pytest.mark.parametrize(("runs", "found"), [(4, "varies"), (5, "follows_interrupts")])
def test_a_few_runs_can_fit_by_chance(runs, found):
    assert classify(range(TRUE, TRUE + runs), TRUE, range(runs)) == found


def test_steady_interrupts_explain_nothing():
    assert classify(range(TRUE, TRUE + 9), TRUE, [300] * 9) == "varies"


def test_every_run_needs_its_interrupts():
    with pytest.raises(ValueError, match="paired"):
        classify([1, 2, 3], None, [1, 2])


@pytest.mark.parametrize(
    ("group", "tries", "fields", "found"),
    [
        ("", "13/23*3", "exp=10", "exact"),
        ("", "13/24*3", "exp=10", "miscounts"),
        ("", "13/24,14/25", "", "repeatable"),
        ("", "2/2*3", "", "repeatable"),
        ("", "0/0*3", "", "silent"),
        ("", "13/23*99,13/24", "exp=10", "varies"),
        ("", "13/23", "exp=10", None),
        ("", "", "invalid=interrupt*3", None),
        ("measure=overflow period=9", "0*3", "exp=1", None),
    ],
)
def test_a_trials_class(group, tries, fields, found):
    (boot,) = read_log(Log().check("r").group(group).trial(tries, fields).end().bytes())
    assert judge(boot, "log").trials[0].repeatability == found


def test_trials_that_only_measure_show_their_class(pmuvet, tmp_path):
    log = Log().check("r").group(notes="judge=nothing").trial("5/10*3").group(notes="judge=nothing")
    (tmp_path / "log").write_bytes(log.trial("5/10,5/12").end().bytes())
    words = pmuvet("report", tmp_path / "log", "--verbose", output=tmp_path / "out").words
    assert "Trials by repeatability: repeatable 1, varies 1." in words
    assert "5 - repeatable" in words and "5..7 - varies" in words


REAL = [
    ("exact", "conditional", "sandybridge-ep ivybridge haswell broadwell skylake"),
    ("exact", "stores", "core2"),
    ("miscounts", "conditional", "nehalem"),
    ("miscounts", "stores", "skylake"),
    ("follows_interrupts", "instructions", "core2 fam10h fam10h-2 haswell"),
    ("follows_interrupts", "branches", "core2 fam10h fam10h-2 haswell nehalem sandybridge-ep"),
    ("varies", "loads", "skylake haswell ivybridge fam15h fam16h fam17h"),
    # These fall as interrupts rise, or move by more than the interrupts do.
    ("varies", "loads", "broadwell sandybridge-ep"),
    ("varies", "instructions", "fam15h sandybridge-ep"),
]


@pytest.mark.skipif(not READINGS.exists(), reason="the readings from real processors are not here")
@pytest.mark.parametrize(("found", "quantity", "machines"), REAL)
def test_real_readings(found, quantity, machines):
    classes = {}
    for row in csv.DictReader(READINGS.read_text().splitlines(), delimiter="\t"):
        if row["quantity"] == quantity and row["machine"] in machines.split():
            counts, interrupts = (
                [int(n) for n in row[key].split(",") if n] for key in ("counts", "interrupts")
            )
            classes[row["machine"]] = classify(counts, int(row["expected"]), interrupts or None)
    assert classes == dict.fromkeys(machines.split(), found)
